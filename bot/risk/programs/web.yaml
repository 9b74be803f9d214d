# HTTP clients. A fetch is low only if it sends nothing that comes from this machine.

curl:
  also: curlie
  otherwise: web.curl
  flags: >-
    -0123469fgGiIjJkLNOqRsSvZ -AbcCdDeFHmorTuwXyYz= --silent --show-error --fail --fail-with-body --fail-early
    --location --include --show-headers --head --get --insecure --verbose --compressed --globoff --no-buffer
    --no-progress-meter --progress-bar --ipv4 --ipv6 --http1.0 --http1.1 --http2 --http2-prior-knowledge
    --http3 --tlsv1.2 --tlsv1.3 --path-as-is --raw --parallel --disable --no-keepalive --create-dirs
    --remote-name --remote-name-all --remote-time --request= --url= --header= --user-agent= --referer=
    --cookie= --user= --oauth2-bearer= --data= --data-raw= --data-binary= --data-ascii= --data-urlencode=
    --json= --form= --form-string= --url-query= --upload-file= --output= --output-dir= --dump-header=
    --cookie-jar= --trace= --trace-ascii= --stderr= --libcurl= --etag-save= --hsts= --alt-svc= --write-out=
    --max-time= --connect-timeout= --retry= --retry-delay= --retry-max-time= --retry-all-errors
    --retry-connrefused --max-redirs= --max-filesize= --range= --continue-at= --limit-rate= --cacert= --proto=
    --noproxy=
  input_flags: -K --config
  value_flags: >-
    -x --proxy --resolve --connect-to --unix-socket --variable -Q --quote --cert -E --key
    --interface -t --telnet-option --mail-from --mail-rcpt --request-target --doh-url

wget:
  also: aria2c
  otherwise: web.wget
  flags: >-
    -46cLqSv -aOoPtTU= --quiet --verbose --no-verbose --spider --server-response --continue
    --no-check-certificate --show-progress --progress= --output-document= --directory-prefix= --output-file=
    --append-output= --save-cookies= --header= --post-data= --post-file= --body-data= --body-file= --method=
    --user-agent= --referer= --timeout= --tries= --max-redirect= --user= --password=
  value_flags: -i --input-file -e --execute -l

http:
  also: https xh xhs httpie
  otherwise: web.httpie
  flags: >-
    -bdfFhIjqv -aAops= --json --form --follow --headers --body --verbose --quiet --check-status --ignore-stdin
    --download --pretty= --style= --print= --auth= --output= --timeout= --session= --verify= --raw=

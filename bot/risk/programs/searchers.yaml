# Programs that find files, or pick lines and fields out of them.

grep:
  also: egrep fgrep zgrep zegrep bzgrep xzgrep ggrep rgrep pcregrep pdfgrep
  otherwise: reads
  operands: searchers.searched
  flags: >-
    -#abcEFGhHiIlLnoPqrRsTUvwxzZ -eABCdDm= --regexp= --max-count= --context= --after-context=
    --before-context= --include= --exclude= --exclude-dir= --label= --binary-files= --directories= --color
    --colour --extended-regexp --fixed-strings --basic-regexp --perl-regexp --ignore-case --invert-match
    --word-regexp --line-regexp --count --files-with-matches --files-without-match --only-matching --quiet
    --silent --no-messages --byte-offset --with-filename --no-filename --line-number --line-buffered --null
    --null-data --text --recursive --dereference-recursive --no-group-separator --group-separator=
  input_flags: -f --file --exclude-from

rg:
  otherwise: reads
  operands: searchers.searched
  flags: >-
    -0.abcFHiIlLnNopPqsSuUvwx -eABCdEgjmMrtT= --regexp= --max-count= --context= --after-context=
    --before-context= --glob= --iglob= --type= --type-not= --type-add= --type-list --replace= --threads=
    --max-depth= --max-filesize= --max-columns= --max-columns-preview --color= --colors= --sort= --sortr=
    --encoding= --engine= --files --files-with-matches --files-without-match --count --count-matches
    --fixed-strings --ignore-case --smart-case --case-sensitive --invert-match --word-regexp --line-regexp
    --line-number --no-line-number --column --heading --no-heading --with-filename --no-filename
    --only-matching --hidden --no-ignore --no-ignore-* --unrestricted --follow --multiline --multiline-dotall
    --pcre2 --json --vimgrep --pretty --quiet --stats --trim --text --null --passthru --no-messages
    --no-config --line-buffered --crlf --binary --byte-offset --context-separator=
  input_flags: -f --file --ignore-file
  command_flags: --pre --hostname-bin

ag:
  also: ack
  otherwise: reads
  operands: searchers.searched
  flags: >-
    -cilLnQrsuvw -ABCGgm= --hidden --ignore= --ignore-dir= --ignore-case --literal --count --nocolor --python
    --js --ts --go --ruby --java --type=
  command_flags: --pager

jq:
  also: gojq jaq
  otherwise: reads
  operands: searchers.queried
  flags: >-
    -acCejMnrRsS --arg --argjson --args --jsonargs --raw-output --raw-input --join-output --compact-output
    --null-input --slurp --sort-keys --exit-status --tab --indent= --color-output --monochrome-output
    --ascii-output --stream --seq --unbuffered -f --from-file --slurpfile --rawfile

yq:
  also: xq tomlq
  otherwise: reads
  operands: searchers.queried
  flags: >-
    -cCeijMnNPryY -oIp= --arg --indent= --output-format= --input-format= --prettyPrint --no-colors --no-doc
    --null-input --exit-status --raw-output --unwrapScalar --inplace --in-place

ast-grep:
  rules:
    - works: -U|--update-all|-i|--interactive, ~new|test|lsp|scan
  otherwise: reads
  flags: -ABClpr= --pattern= --lang= --rewrite= --json --globs=

find:
  otherwise: finders.find

fd:
  also: fdfind
  otherwise: finders.fd
  flags: >-
    -01aFgHiIlLpsu -cdeEjSt= --extension= --type= --exclude= --max-depth= --min-depth= --exact-depth= --size=
    --changed-within= --changed-before= --search-path= --color= --max-results= --hidden --no-ignore
    --no-ignore-vcs --unrestricted --glob --fixed-strings --full-path --absolute-path --follow --ignore-case
    --case-sensitive --print0 --list-details --strip-cwd-prefix

sed:
  otherwise: filters.sed
  flags: >-
    -Enrsuz -el= --expression= --quiet --silent --regexp-extended --separate --unbuffered --null-data --posix
    --sandbox --debug
  value_flags: -f --file

awk:
  also: gawk mawk nawk
  otherwise: filters.awk
  flags: -Fvei= --field-separator= --assign= --source= --include= --posix --traditional --csv
  value_flags: -f --file -l --load -E

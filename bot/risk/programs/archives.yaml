# Archivers and compressors.

tar:
  also: bsdtar
  otherwise: archives.tar
  flags: >-
    -ajJkmOpStuvxzZcrh -CfTX= --list --create --append --update --extract --get --verbose --gzip --bzip2 --xz
    --zstd --auto-compress --to-stdout --file= --directory= --files-from= --exclude= --exclude-vcs
    --strip-components= --wildcards --no-same-owner --no-xattrs --overwrite --keep-old-files --dereference
  value_flags: --transform -I --use-compress-program --to-command --checkpoint-action --rsh-command -F

gzip:
  also: gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4 pigz brotli lzma
  otherwise: archives.compress
  flags: >-
    -#cdfklnNqrtv -STo= --stdout --decompress --force --keep --list --test --quiet --verbose --best --fast
    --rm

jar:
  rules:
    - reads: t|tf|tvf, -t|--list
  flags: -tv -f= --list --file= --verbose

zip:
  otherwise: archives.pack
  flags: "-#jqruvXyD -xi="
  value_flags: -P

unzip:
  rules:
    - reads: -l|-t|-v|-Z|-p|-z !-d
  otherwise: archives.unpack
  operands: read
  flags: -1jlnopqtvzZ -dx=
  value_flags: -P

7z:
  also: 7za 7zz unrar rar
  rules:
    - reads: l|t
    - archives.pack: a|u
  otherwise: archives.unpack
  flags: -y -o?

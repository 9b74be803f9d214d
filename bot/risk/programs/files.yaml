# Programs that make, move and delete files. Where the files are decides the risk, and the grant.

rm:
  also: unlink rimraf trash trash-put
  otherwise: files.remove
  flags: -dfiIrRv --force --recursive --dir --verbose --one-file-system --preserve-root --glob

shred:
  also: srm wipe trash-empty
  otherwise: deletes

cp:
  also: mv ln link install ditto
  otherwise: files.copy_files
  flags: >-
    -abcdfhHiLlnPpRrsTuvD -tSmog= --archive --recursive --force --no-clobber --update --verbose --preserve
    --parents --symbolic --relative --dereference --no-dereference --no-target-directory --target-directory=
    --suffix= --mode= --owner= --group= --backup --reflink

tee:
  also: sponge
  otherwise: files.tee
  flags: -aip --append

chmod:
  also: chown chgrp
  otherwise: files.chmod
  flags: -cfhRvrwxXst --recursive --verbose --changes --reference

truncate:
  otherwise: files.truncate

dd:
  otherwise: files.dd

mkdir:
  also: rmdir mkfifo dos2unix unix2dos strip
  otherwise: reads
  operands: files.written
  flags: -pv -m= --mode= --parents --verbose --ignore-fail-on-non-empty

fallocate:
  otherwise: reads
  operands: files.written
  flags: -v -l= --length=

touch:
  otherwise: reads
  operands: files.written
  flags: -achm -dtr= --date= --reference= --no-create

sd:
  also: rename
  otherwise: reads
  operands: files.replace
  flags: -Fps -fn= --fixed-strings --string-mode --preview

vi:
  also: vim nvim view ex ed nano emacs micro hx
  operands: files.edit
  value_flags: --cmd --eval -c -u

patch:
  operands: write
  value_flags: -F -p
  input_flags: -i --input
  output_flags: -o --output -d --directory

split:
  also: csplit
  operands: files.split
  value_flags: -a -b -l -n
  command_flags: --filter

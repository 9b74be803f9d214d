# Shells and interpreters. A grant names the script, never the interpreter alone.

sh:
  also: bash zsh dash ksh ash mksh fish csh tcsh nu
  otherwise: interpreters.shell
  flags: -celnuvxE -o= --login --noprofile --norc --posix --command
  value_flags: -O --rcfile --init-file

source:
  also: .
  otherwise: interpreters.source
  flags: any

python:
  also: pypy py ipython
  otherwise: interpreters.python
  flags: -V

cprofile:
  also: profile pdb runpy timeit trace debugpy
  otherwise: ungrantable runs_script

json.tool:
  otherwise: interpreters.json_tool
  flags: --indent= --sort-keys --no-ensure-ascii --compact --json-lines --tab --no-indent

node:
  also: nodejs tsx ts-node babel-node vite-node zx
  rules:
    - tasks.flagged: --run
  otherwise: interpreters.Interpreter
  handler: {code: -e --eval -p --print -pe, loads: -r --require --import --loader --env-file}
  single_dash: true
  flags: -v

perl:
  otherwise: interpreters.perl
  flags: -vV0ilpw7 -eE=

ruby:
  also: irb
  otherwise: interpreters.Interpreter
  handler: {code: -e, loads: -r -I}
  flags: -v

php:
  otherwise: interpreters.Interpreter
  handler: {code: -r, loads: -d -c -S -t, checks: -v -m -i --ini}
  flags: -vmi --ini

lua:
  also: >-
    luajit rscript r julia groovy scala elixir osascript tclsh expect guile runghc raku ghci jshell erl
    pry bpython ptpython
  otherwise: interpreters.Interpreter
  handler: {code: -e -E --eval -c, loads: -l}
  flags: -vV

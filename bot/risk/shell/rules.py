"""A small notation for what a program does, by subcommand and flag.

A rule pairs an outcome with patterns, separated by commas. The first rule that matches decides.

    volume rm|prune     the first two operands, in order; `*` is a wildcard
    ~secret*            any operand
    -f|--force          one of these flags; `-o=json` with that value
    !-n  !~main         no such flag; no such operand
    $                   no more operands

An outcome is an effect, or a judge that is handed the arguments after the matched operands.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property

from bot.risk.model import Risk
from bot.risk.shell import effects as does
from bot.risk.shell.command import Command, Handler
from bot.risk.shell.effects import Effect
from bot.risk.shell.expansion.values import Unknown, taints_of
from bot.risk.shell.options import Options, flags
from bot.risk.shell.settings import describe

Outcome = Effect | Handler
Programs = dict[str, Outcome]  # the key lists the names of programs that behave alike
_MAX_WORD_LENGTH = 200


def _matcher(choices: str) -> Callable[[str], object]:
    if "*" not in choices:
        return frozenset(choices.split("|")).__contains__
    pattern = re.compile(re.escape(choices).replace(r"\*", ".*").replace(r"\|", "|"), re.S)
    return lambda word: pattern.fullmatch(word[:_MAX_WORD_LENGTH])


def _condition(token: str, *, raises: bool) -> Callable[[Options], bool]:
    if token[0] == "!":
        present = _condition(token[1:], raises=not raises)
        return lambda options: not present(options)
    if token[0] == "~":
        operand = _matcher(token[1:])
        return lambda options: any(map(operand, options.operands))
    spellings, _, wanted = token.partition("=")
    names = spellings.split("|")
    if wanted:
        value = _matcher(wanted)
        return lambda options: any(map(value, options.values(*names)))
    return (lambda options: options.has(*names)) if raises else (lambda options: options.exactly(*names))


class _Pattern:
    def __init__(self, text: str, outcome: Outcome) -> None:
        tokens = text.split()
        raises = not isinstance(outcome, Effect) or outcome.risk is Risk.HIGH
        self.outcome = outcome
        self.closed = "$" in tokens
        words = [token for token in tokens if token[0] not in "-!~$"]
        self.words = list(map(_matcher, words))
        self.subcommands = words[0].split("|") if words and "*" not in words[0] else None  # None: any
        self.conditions = [_condition(token, raises=raises) for token in tokens if token[0] in "-!~"]

    def matches(self, operands: Sequence[str], options: Options) -> bool:
        if len(operands) < len(self.words) or (self.closed and len(operands) > len(self.words)):
            return False
        for word, operand in zip(self.words, operands, strict=False):
            if not word(operand):
                return False
        return all(condition(options) for condition in self.conditions)


class Rules:
    """A judge made of rules.

    `valued` lists the flags that take a value. So do `reads`, `writes` and `runs`, whose values are a file
    that is read, a file that is written, and shell code. `changes_executed_code` lists flags that a
    grant must name. `files` judges the operands. With `helps`, `--help` only prints.
    """

    def __init__(
        self,
        *rules: tuple[Outcome, str],
        otherwise: Outcome = does.WORKS,
        valued: str = "",
        reads: str = "",
        writes: str = "",
        runs: str = "",
        changes_executed_code: str = "",
        files: Callable[[Command, Options], None] | None = None,
        clusters: bool = True,
        helps: bool = False,
    ) -> None:
        self._rules, self._otherwise, self._files = rules, otherwise, files
        self._reads, self._writes, self._runs = reads.split(), writes.split(), runs.split()
        self._changes_executed_code = changes_executed_code.split()
        self._valued = flags(f"{valued} {reads} {writes} {runs} {changes_executed_code}")
        self._clusters, self._helps = clusters, helps

    @cached_property
    def _patterns(self) -> dict[str | None, list[_Pattern]]:
        """In order, those that each subcommand could match. Under None, those for any other."""
        every = [_Pattern(text, outcome) for outcome, texts in self._rules for text in texts.split(",")]
        named = {name for pattern in every for name in pattern.subcommands or ()}
        return {
            name: [it for it in every if it.subcommands is None or name in it.subcommands]
            for name in (*named, None)
        }

    def __call__(self, command: Command) -> None:
        args = command.args
        options = Options(args, self._valued, clusters=self._clusters)
        pattern = self._match(options.operands, options)
        outcome = pattern.outcome if pattern else self._otherwise
        if (
            self._helps
            and isinstance(outcome, Effect)
            and outcome is not does.BUILDS
            and options.asks_for_help()
        ):
            return command.note(does.READS)
        used = options.positions[: len(pattern.words)] if pattern else []
        self._doubt_flags(command, options)
        if isinstance(outcome, Effect):
            self._judge_flags(command, options)
            if self._files:
                self._files(command, options)
            if pattern is None and self._rules and options.operands and taints_of(options.operands[0]):
                command.grant = None
            return apply(outcome, command, " ".join([command.name, *(args[at] for at in used)]))
        start = used[-1] + 1 if used else 0
        self._judge_flags(command, Options(args[:start], self._valued, clusters=self._clusters))
        inner = command.given(args[start:], " ".join([command.name, *(args[at] for at in used)]))
        outcome(inner)
        command.output, command.grant = inner.output, inner.grant
        return None

    def _match(self, operands: Sequence[str], options: Options) -> _Pattern | None:
        for pattern in self._patterns.get(operands[0] if operands else None) or self._patterns[None]:
            if pattern.matches(operands, options):
                return pattern
        return None

    def _doubt_flags(self, command: Command, options: Options) -> None:
        """A flag that we do not know may take what looks like the subcommand as its value."""
        for skipped, at in enumerate(options.positions[:2]):
            before = command.args[at - 1] if at else ""
            if before[:1] == "-" and "=" not in before and before != "--":
                other = self._match(options.operands[:skipped] + options.operands[skipped + 1 :], options)
                if (
                    other
                    and other.words
                    and isinstance(other.outcome, Effect)
                    and other.outcome.risk is Risk.HIGH
                ):
                    command.note(other.outcome, command.name)

    def _judge_flags(self, command: Command, options: Options) -> None:
        if not options.flags:
            return
        for path in options.values(*self._reads) if self._reads else ():
            command.read(path)
        for path in options.values(*self._writes) if self._writes else ():
            command.write(path)
        for flag in self._changes_executed_code:
            for value in options.values(flag):
                command.narrow(flag, value)
                command.note(does.CHANGES_EXECUTED_CODE, flag)
        for code in options.values(*self._runs) if self._runs else ():
            command.narrow(code)
            command.note(does.RUNS_CODE, code)
            command.script(code)


def apply(outcome: Outcome, command: Command, subject: str = "") -> None:
    if not isinstance(outcome, Effect):
        return outcome(command)
    if outcome in (does.DESCRIBES, does.MAY_REVEAL):
        describe(command)
    if outcome.risk is Risk.LOW:
        for word in command.args:
            if isinstance(word, Unknown) and "secret" in word.taints:
                command.note(does.REVEALS, word)
    # A high reason names its command, which may be one of many in a chain.
    return command.note(outcome, (subject or command.name) if outcome.risk is Risk.HIGH else "")


def ungrantable(effect: Effect) -> Handler:
    """For what a grant on the program should not cover."""
    return lambda command: command.note(effect, command.name, grantable=False)

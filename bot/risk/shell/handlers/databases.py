"""Database clients. The SQL that they are given is judged as SQL."""

import re
from dataclasses import dataclass

from bot.risk.budget import COMMAND, spend
from bot.risk.shell import effects as does
from bot.risk.shell.command import Command
from bot.risk.shell.expansion.values import Stream, Unknown, part_of, taints_of
from bot.risk.shell.options import Options, flags
from bot.risk.shell.rules import Programs, Rules
from bot.risk.sql import assess_sql

_META = re.compile(r"^[ \t]*+([\\.][a-zA-Z!?]\w*+)\+?([^\n]*)", re.M)
_META_READS = re.compile(
    r"\\(?:d\w*|l|list|x|z|s[fv]|c|connect|conninfo|timing|pset|echo|q|t|a|encoding|\?|h)|\.(?:tables?"
    r"|schema|fullschema|indexes|indices|databases|headers?|mode|dump|dbinfo|show|width|help|quit|exit|timer)"
)
_MONGO_CALL = re.compile(r"(?<![\w$])([\w$]++)\s*+\(")
_MONGO_READS = flags(
    """find findOne count countDocuments estimatedDocumentCount distinct aggregate stats getIndexes
    getCollectionNames getCollection getSiblingDB getName version serverStatus status limit sort skip pretty
    toArray explain print printjson ObjectId ISODate Date stringify hello isMaster currentOp
    getCollectionInfos"""
)
_MONGO_DESTROYS = re.compile(
    r"drop|remove|deleteMany|updateMany|shutdown|[uU]ser\b|Role|bulkWrite|\$out|killOp"
)


def _input(command: Command) -> list[str]:
    stdin = command.stdin
    if stdin and stdin.text is not None:
        return [stdin.text]
    if stdin:
        _unseen(command, stdin.file or "", stdin)
    return []


def _unseen(command: Command, path: str, content: Stream | None) -> None:
    """Statements from a file or a pipe. A dump replaces what is there."""
    replaces = not path or re.search(r"dump|backup|restore|drop|reset|wipe|truncate|purge", path)
    live = re.search(r"\bprod|_prod", command.shown, re.I) or (content and "foreign" in content.taints)
    command.note(does.CHANGES_DATABASE if replaces or live else does.USES_DATABASE, path, grantable=False)


@dataclass(frozen=True)
class Client:
    """`code` and `files` list the flags that give SQL. With `skip`, so do the operands after that many."""

    dialect: str | None
    code: str
    files: str = ""
    valued: str = ""
    writes: str = ""
    skip: int | None = None
    clusters: bool = True

    def __call__(self, command: Command) -> None:
        valued = flags(f"{self.code} {self.files} {self.valued} {self.writes}")
        args = [arg for arg in command.args if not (self.dialect == "mysql" and arg.startswith("-p"))]
        options = Options(args, valued, clusters=self.clusters)
        statements = options.values(*self.code.split())
        if self.skip is not None:
            statements += options.operands[self.skip :]
            for path in options.operands[: self.skip]:
                command.read(path)
        for path in options.values(*self.writes.split()):
            command.write(path)
        files = [path for path in options.values(*self.files.split()) if path != "-"]
        for path in files:
            content = command.content(path)
            if content and content.text is not None:
                statements.append(content.text)
            else:
                _unseen(command, path, content)
        if not statements or "-" in command.args or options.has("-cmd"):
            statements += _input(command)
        for sql in statements:
            self._statement(command, sql)
        lists = self.dialect == "postgres" and options.exactly("-l", "--list", "-V")
        if options.has("--pager") or not (statements or files or command.stdin or lists):
            command.note(does.USES_DATABASE, grantable=False)

    def _statement(self, command: Command, sql: str) -> None:
        if isinstance(sql, Unknown):
            whole = sql.lstrip().startswith("$") or "foreign" in sql.taints
            command.note(does.CHANGES_DATABASE if whole else does.USES_DATABASE, sql, grantable=False)
        for name, rest in _META.findall(sql):
            spend(COMMAND)
            if name in ("\\!", ".shell", ".system"):
                command.note(does.RUNS_CODE, grantable=False)
                command.script(part_of(sql, rest))
            elif name in (".restore", ".load") or re.search(r"[|`]|\\[!g]|program|;\s*\w", rest, re.I):
                command.note(does.CHANGES_DATABASE, name)
            elif not _META_READS.fullmatch(name) or "\\" in rest:
                command.note(does.USES_DATABASE, name, grantable=False)
        if plain := _META.sub("", sql).strip().removesuffix("\\G"):
            command.add(assess_sql(plain, self.dialect))


def _mongo(command: Command) -> None:
    options = Options(command.args, flags("--eval --host --port -u -p --username --password -f --file"))
    codes = options.values("--eval") or _input(command)
    for code in codes:
        spend(len(code))
        calls = set(_MONGO_CALL.findall(code))
        if found := _MONGO_DESTROYS.search(" ".join(calls)) or re.search(
            r"\$out\b|dropDatabase|shutdown", code
        ):
            command.note(does.CHANGES_DATABASE, found[0])
        elif not calls <= _MONGO_READS or taints_of(code) or re.search(r"\$merge|`|[\])]\s*\(|=[^=>]", code):
            command.note(does.USES_DATABASE, grantable=False)
    if not codes or options.has("-f", "--file") or any(word.endswith(".js") for word in options.operands):
        command.note(does.USES_DATABASE, grantable=False)


_REDIS = Rules(
    (does.REVEALS, "config get ~*pass*|*auth*"),
    (
        does.READS,
        "ping|info|dbsize|get|mget|keys|scan|type|ttl|pttl|exists|strlen|hget|hgetall|hmget|hkeys|hvals"
        "|hlen|hexists|hscan|llen|lrange|lindex|smembers|scard|sismember|sscan|zrange*|zrevrange*|zcard"
        "|zscore|zcount|zscan|xlen|xrange|xrevrange|xinfo|xpending|time|role|lastsave|monitor|object|select"
        "|echo|pubsub, config|slowlog get,client list|info, memory usage|stats|doctor,"
        " cluster info|nodes|slots, $ --scan|--bigkeys|--stat|--latency",
    ),
    (
        does.CHANGES_DATABASE,
        "flushall|flushdb|del|unlink|shutdown|config|debug|slaveof|replicaof|eval*|script|module|acl"
        "|cluster|swapdb|migrate|failover|ltrim|xtrim, client kill, --eval|--pipe|--cluster",
    ),
    otherwise=does.USES_DATABASE,
    valued="-h -p -a -n -u -s -r -i --user --pass --pattern --cacert --cert --key",
)


def _redis(command: Command) -> None:
    args = [part_of(arg, arg if arg[:1] == "-" else arg.lower()) for arg in command.args]
    piped = command.stdin and command.stdin.text
    for line in dict.fromkeys(piped.lower().splitlines()) if piped else [""]:
        spend(COMMAND)
        _REDIS(command.given([*args[:64], *line.split()]))


def _dumper(writes: str) -> Rules:
    return Rules(otherwise=does.USES_DATABASE, writes=writes, valued="-h -p -U -d -u -F -t -n")


PROGRAMS: Programs = {
    "psql pgcli": Client(
        "postgres", "-c --command", "-f --file", "-h -p -U -d -v -P -F -R", "-o --output -L --log-file"
    ),
    "mysql mariadb mycli": Client("mysql", "-e --execute --init-command", "", "-h -P -u -D -S", "--tee"),
    "sqlite3 sqlite litecli": Client(
        "sqlite", "-cmd", "-init", "-separator -nullvalue", skip=1, clusters=False
    ),
    "duckdb": Client("duckdb", "-c -s -cmd", "-init -f", skip=1, clusters=False),
    "clickhouse-client clickhouse": Client("clickhouse", "-q --query", "--queries-file", "-h -u -d"),
    "sqlcmd": Client("tsql", "-Q -q", "-i", "-S -U -P -d", "-o"),
    "snowsql snow": Client("snowflake", "-q --query", "-f --filename", "-a -u -d"),
    "cqlsh trino presto beeline hive spark-sql cockroach usql sqlplus cypher-shell influx": Client(
        None, "-e --execute -execute", "-f --file", "-u -p", clusters=False
    ),
    "bq": Rules(
        (
            Client("bigquery", "", valued="--format --project_id --location -n", skip=0),
            "query !--replace|--destination_table",
        ),
        (does.READS, "ls|show|head|version"),
        otherwise=does.CHANGES_DATABASE,
    ),
    "mongosh mongo": _mongo,
    "redis-cli valkey-cli keydb-cli": _redis,
    "pg_isready pg_lsclusters mysqlshow mongostat mongotop": does.READS,
    "pg_dump pg_dumpall": _dumper("-f --file"),
    "mysqldump mariadb-dump": _dumper("-r --result-file"),
    "mongodump mongoexport": _dumper("-o --out"),
    "createdb vacuumdb reindexdb pgbench": does.USES_DATABASE,
    "dropdb pg_resetwal pg_upgrade mongorestore mysqlimport": does.CHANGES_DATABASE,
    "createuser dropuser": does.ACCOUNTS,
    "pg_restore": Rules((does.READS, "-l|--list !-d|-f"), otherwise=does.CHANGES_DATABASE, valued="-d -h -U"),
    "mongoimport": Rules((does.CHANGES_DATABASE, "--drop"), otherwise=does.USES_DATABASE),
    "mysqladmin mariadb-admin nodetool rabbitmqctl rabbitmqadmin": Rules(
        (
            does.READS,
            "status|ping|version|processlist|variables|extended-status|info|ring|list_*|cluster_status $,"
            " list*",
        ),
        otherwise=does.CHANGES_DATABASE,
        valued="-h -u -P",
    ),
    "kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh kafka-configs"
    " kafka-configs.sh kafka-delete-records kafka-delete-records.sh": Rules(
        (does.READS, "--list|--describe !--delete|--alter|--execute|--create"), otherwise=does.INFRASTRUCTURE
    ),
    "celery": Rules((does.CHANGES_DATABASE, "~purge")),
}

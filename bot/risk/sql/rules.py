"""What SQL statements and client commands do, as patterns over their outline (see `text.Statement`)."""

import re
from typing import NamedTuple

from bot.i18n import N_
from bot.risk.model import UNPARSED, Category, Risk


class Finding(NamedTuple):
    risk: Risk
    phrase: str
    category: Category


READS = Finding(Risk.LOW, N_("only reads"), "read")
WRITES = Finding(Risk.MEDIUM, N_("changes a database"), "external_write")
UNKNOWN = Finding(Risk.MEDIUM, N_("may change a database"), "external_write")
DESTROYS = Finding(Risk.HIGH, N_("deletes data"), "external_write")
OVERWRITES = Finding(Risk.HIGH, N_("overwrites many rows"), "external_write")
UNREADABLE = Finding(Risk.HIGH, UNPARSED, "external_write")
_ADMINISTERS = Finding(Risk.HIGH, N_("changes a database server"), "external_write")
_GRANTS = Finding(Risk.HIGH, N_("changes accounts or permissions"), "secret_write")
_CREDENTIALS = Finding(Risk.HIGH, N_("touches credentials"), "secret_read")
_ESCAPES = Finding(Risk.HIGH, N_("reaches files or programs from a database"), "external_write")
OBSCURED = Finding(Risk.HIGH, N_("hides what it runs"), "external_write")


def _rules(*rules: tuple[str, Finding]) -> tuple[tuple[re.Pattern[str], Finding], ...]:
    return tuple((re.compile(pattern), finding) for pattern, finding in rules)


# Looked for anywhere: these hide in CTEs and after EXPLAIN ANALYZE, and T-SQL needs no semicolon.
ANYWHERE = _rules(
    (
        r"(?<![¤.@])(?<!\bon )(?<!after )(?<!before )\b(?:delete\b|truncate\b(?! ?\()"
        r"|drop\b(?! (?:not null|default)\b)(?<!commit drop))|\bor replace table\b|\binsert overwrite\b",
        DESTROYS,
    ),
    (r"(?<![¤.@])\b(?:(?:grant|revoke) |(?:create|alter|rename) (?:user|role|login|policy)\b)", _GRANTS),
    (
        r"\bset (?:password|(?:session )?authorization|role)\b|\b(?:disable|no force) row level\b"
        r"|\bowner to\b",
        _GRANTS,
    ),
    (
        r"\balter (?:system|database|server|default privileges)\b|\bset (?:global|persist)"
        r"|\bset @@(?:global|persist)"
        r"|\bdisable trigger\b|\bpg_(?:terminate_backend|cancel_backend|reload_conf|promote|drop_\w+"
        r"|switch_wal) ?\("
        r"|\bsp_configure\b|\blo_unlink\b|\bwritable_schema\b",
        _ADMINISTERS,
    ),
    (
        r"\b(?:pg_(?:read_\w*file|ls_\w*dir|file_\w+)|lo_(?:im|ex)port|load_(?:file|extension)|(?:read"
        r"|write)file|edit"
        r"|dblink\w*|openrowset|opendatasource|openquery|sys_(?:exec|eval)|http(?:_\w+)?|query_to_xml\w*"
        r"|read_(?:text|blob)|url|s3|file|remote|executable) ?\(|\bxp_\w+|\butl_(?:http|file)\b"
        r"|\binto (?:out|dump)file\b|\b(?:to|from) program\b|\blanguage (?:c|pl\w+u)\b",
        _ESCAPES,
    ),
    (
        r"\b(?:pg_(?:shadow|authid|user_mappings?)|mysql ?\. ?¤?(?:user|global_priv)|sql_logins"
        r"|decrypted_secrets"
        r"|authentication_string)\b",
        _CREDENTIALS,
    ),
)
# In a query, but not in CREATE TABLE or INSERT, where such a name gives nothing away.
IN_QUERIES = _rules(
    (
        r"\b(?:from|join|table) (?:¤?\w+ ?\. ?)?¤?(?:\w+_)?"
        r"(?:secrets?|credentials?|passwords?|api_?keys?|(?:api|access|refresh|o?auth)_tokens?"
        r"|private_keys?)\b"
        r"|\b(?:password(?:_hash|_digest)?|(?:encrypted|hashed)_password|passwd|\w*secret(?:_key)?|api_?key"
        r"|(?:access|refresh|auth|api)_token|private_key)\b(?= ?(?:,|\)|from\b|as\b|\|\|))",
        _CREDENTIALS,
    ),
)
# Matched at the start of a statement; the first that matches decides.
BY_VERB = _rules(
    (
        r"(?:kill|shutdown|restore|purge|flush|reset (?:master|slave|replica)|(?:stop|change) \w+|dbcc)\b",
        _ADMINISTERS,
    ),
    (r"(?:install|uninstall|load (?!data))|copy .*\bto ''|(?:backup|unload|export)\b", _ESCAPES),
    (r"(?:execute immediate|exec(?:ute)? ?\(|exec(?:ute)? sp_executesql|prepare \w+ from)", OBSCURED),
    (r"merge\b|alter table .*\b(?:rename|type|modify)\b|rename table", OVERWRITES),
    (
        r"(?:show|describe|desc|use|help|summarize|rollback|status)\b|(?:begin|commit|end)(?: transaction"
        r"| work)?$"
        r"|(?:begin|start transaction|set transaction)(?: transaction)?(?: read only)?$"
        r"|set (?:local |session )?(?:search_path|statement_timeout|lock_timeout|time ?zone|names"
        r"|nocount)\b[^(]*$"
        r"|pragma (?:\w+\.)?(?:table_x?info|table_list|index_(?:list|x?info)|foreign_key_(?:list|check)"
        r"|(?:integrity|quick)_check|database_list|compile_options)\b"
        r"|pragma (?:user_version|schema_version|journal_mode|foreign_keys|page_(?:count|size)|encoding)$",
        READS,
    ),
    (
        r"(?:insert|replace|upsert|update|create|alter|comment|copy|load|analy[sz]e|vacuum|reindex"
        r"|refresh|cluster"
        r"|optimize|attach|detach)\b",
        WRITES,
    ),
    (
        r"(?:call|exec|execute|set|reset|pragma|lock|unlock|savepoint|release|declare|fetch|close|prepare"
        r"|deallocate"
        r"|listen|notify|discard|checkpoint|begin|commit|end|start|check|repair|delimiter|source|go|do"
        r"|if|for|loop|while|raise|perform|return)\b",
        UNKNOWN,
    ),
)
CLIENT_COMMANDS = _rules(
    (r"[^`]*`|\\(?:!|gexec|e\b|ef|ev|setenv|P\b)|\.(?:shell|system|load|excel)|.*\|", _ESCAPES),
    (r"\\password", _GRANTS),
    (r"\.restore", DESTROYS),
    (r"(?i:\\copy\b.*\bprogram\b)", _ESCAPES),
    (
        r"\\(?:d[A-Za-z]{0,4}|l|list|z|sf|sv|x|a|t|q|c|connect|conninfo|timing|pset|echo|encoding|h"
        r"|\?)\+?(?: |$)"
        r"|\\(?:g|gx|G|s)$|\.(?:tables?|schema|fullschema|indexes|indices|databases|dbinfo|headers?|mode"
        r"|width"
        r"|timer|dump|show|help|quit|exit|nullvalue|separator)\b",
        READS,
    ),
)

QUERY = re.compile(r"[( ]*+(?:select|with|values|table|from)\b")
EXPLAIN = re.compile(
    r"explain\b(?: ?\((?!\s*select)[^()]*\)| (?:analy[sz]e|verbose|query plan|extended|format ?= ?\w+))*+ ?",
    re.IGNORECASE,
)
WRITES_IN_QUERY = re.compile(
    r"(?<![¤.@])\b(?:insert(?! ?\()|update|merge|into|create|alter|next value|for share)\b|:="
)
UPDATE = re.compile(r"(?<![¤.@])(?<!\bfor )(?<!\bdo )(?<!key )(?<!\bon )(?<!after )(?<!before )\bupdate ")
# One value of one column picks the rows, and nothing widens the choice.
NARROW_WHERE = re.compile(
    r"(?:^|\band )[¤a-z_][\w.¤]*+ ?(?:= ?(?:''|\d+|\?|[$:@%]\w+)|in ?\((?:[\d ,?]|'')*+\)) ?(?:$|and\b"
    r"|returning\b|limit\b)"
)

# Functions that change nothing, besides those that sqlglot knows by name.
PURE_FUNCTION = re.compile(
    r"pg_(?:size_pretty|\w+_size|get_\w+|typeof|is_in_recovery|backend_pid|blocking_pids"
    r"|postmaster_start_time"
    r"|last_\w+|current_wal_lsn|wal_lsn_diff|table_is_visible)|has_\w+_privilege|(?:json|jsonb)_\w+"
    r"|to_\w+|st_\w+"
    r"|(?:array|regexp|string)_\w+|\w+_to_(?:json|tsquery)|ts_\w+|make_\w+|pragma_(?:table|index)_\w+"
    r"|quote_\w+"
    r"|now|age|version|sqlite_version|database|user|current_\w+|clock_timestamp|date|time|datetime"
    r"|julianday|strftime"
    r"|unixepoch|unix_timestamp|from_unixtime|curdate|getdate|timediff|date_part|timezone|typeof|total"
    r"|printf|hex"
    r"|instr|field|find_in_set|cardinality|octet_length|btrim|similarity|format_type|(?:obj|col)_description"
    r"|gen_random_uuid|row|every|mode|inet_server_\w+|sleep|pg_sleep"
)

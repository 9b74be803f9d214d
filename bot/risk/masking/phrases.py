"""Secrets that only their program, sentence or URL marks: `mysql -pX`, `Bearer X`, `//me:X@host`."""

import re
from collections.abc import Iterator

from bot.risk.masking.inert import hideable
from bot.risk.masking.places import Found, end_of_word, takes_operands, value_at, whole_string

_GAP = r"[ \t\x1f]++"
_SAME_COMMAND = r"\b[^\n;&|]{0,300}?[ \t\x1f]"
_WORD = r"""[^\s;&|<>()`]{1,100}+"""
_HAS_DIGIT = r"""(?=[^\s\d'"]{0,40}\d)"""
_NAME = r"[\w./#-]{0,60}?(?i:passw(?:or)?d|secret|token|api[_-]?key)"
_CHINESE_NAME = "密码|密碼|密钥|金鑰|秘钥|口令|令牌"
# The programs whose password follows a flag or a word that does not say so.
_AFTER = {
    r"mongo\w{0,7}|cqlsh|twine|cypher-shell|(?:docker|podman|registry|az|oc|cf)[ \x1f]login": "-p",
    r"sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_[ps]ub": "-P",
    r"redis-cli|valkey-cli": "-a|AUTH",
    r"ldap\w{3,6}": "-w",
    r"openssl": "-k",
    r"ssh-keygen": "-N|-P",
    r"mysqladmin|nmcli": "password",
    r"ngrok": "(?:add-)?authtoken",
    r"rabbitmqctl": rf"(?:add_user|change_password){_GAP}{_WORD}",
    r"htpasswd": rf"-[a-zB]{{0,3}}b[a-zB]{{0,3}}{_GAP}{_WORD}{_GAP}{_WORD}",
    r"secret[ \x1f]set": "-b|--body|--value",
    r"put-parameter": r"--value(?=[^\n;&|]{1,300}SecureString)",
    r"git[ \x1f]config": rf"\w{{1,30}}\.{_NAME}",
}
# Whatever `_PHRASE` can match holds one of these.
PHRASE_SIGN = (
    rf"(?i){'|'.join(_AFTER)}|bearer |identified |mysql|mariadb|sshpass|login|requirepass|7z|lftp"
    r"|smbclient|chpasswd|SecureString|sudo -S|--password-stdin|--with-token|auth=\(|BasicAuth\("
    r"|(?:-[a-z]*u|-user|-auth|-a)[ =\x1f]?[^ ]+:|password is|(?:api|access|secret) key"
    r"|(?:-b|--cookie)[ \x1f]"
    r"""|(?:passw(?:or)?d|secret|token|api[_-]?key)["']?(?:(?:, ?|\(| [|?]{2} )["']| value=|\s+value:)"""
    rf"|{_CHINESE_NAME}"
)
_PHRASE = re.compile(
    r"\b(?:"
    + "".join(rf"(?:{programs}){_SAME_COMMAND}(?:{flag})(?:=|{_GAP})|" for programs, flag in _AFTER.items())
    + r"[Bb]earer (?=[\w.~+/-]{0,40}\d|[\w.~+/-]{16})"
    r"|(?i:identified (?:with \w{1,40} )?by )(?=\\?['\"])"
    r"|(?i:(?:password is|(?:api|access|secret) key(?: is)?):? )(?=[^\s\d]{0,40}\d)(?=\S{6})"
    rf"|(?:mysql\w{{0,6}}|mariadb(?:-dump)?|7z[ar]?){_SAME_COMMAND}-p(?=\S)"
    rf"|sshpass{_GAP}-p[ \t\x1f]*+|vault{_GAP}login{_GAP}(?!\w+=)|ConvertTo-SecureString (?:-String )?"
    rf"|(?:curl|https?){_SAME_COMMAND}(?:-[a-zA-Z]{{0,4}}u|--user|--proxy-user|-a|--auth)[ =\x1f]?"
    r"""["']?[\w.@+$-]{0,100}+:(?!//)"""
    rf"""|curl{_SAME_COMMAND}(?:-b|--cookie){_GAP}["']?[\w.-]{{1,60}}+="""
    rf"""|(?:smbclient|lftp){_SAME_COMMAND}-[Uu]{_GAP}["']?[\w.@-]{{1,100}}+[%,]"""
    r"""|(?:auth=|\w{0,4}BasicAuth)\(["'][^"'\n]{0,100}+["'], ?(?=["'])"""
    r"|login \S{1,100}+\s++password |(?m:^requirepass )"
    r"|echo (?:-n )?(?=[^\s|]{1,300}+ ?\| ?(?:sudo -S|[\w .:/-]{1,200}?--(?:password-stdin|with-token)))"
    r"""|echo ["']?[\w.-]{1,60}+:(?=[^\s|]{1,300}+ ?\| ?(?:sudo )?chpasswd)"""
    rf"""|(?:name|key)(?:=|: )["']?{_NAME}["']?\s{{1,40}}+value(?:=|: ))"""
    rf"""|(?:\(["']{_NAME}["'], ?|\b(?:set|with){_NAME}\(|\benv\.{_NAME} [|?]{{2}} )(?=["']{_HAS_DIGIT})"""
    rf"|(?:{_CHINESE_NAME})(?:是|为|[:：=])[:：]? ?(?=[!-~]{{6}}){_HAS_DIGIT}"
)


def phrase_values(text: str) -> Iterator[Found]:
    """Values that only their program or sentence marks as secret: `mysql -pX`, `curl -u me:X`, `Bearer X`."""
    done = 0
    for match in _PHRASE.finditer(text):
        if match.end() >= done and not takes_operands(text[max(0, match.start() - 200) : match.start()]):
            span = value_at(text, match.end())
            done = span[1] if span else end_of_word(text, match.end())
            if span:
                yield Found(span, wider=whole_string(text, span))


URL_SIGN = r"://[^ /]*@|://[^ /]*:[^ ]*@|@tcp\(|sqlplus "
_USER = r"""[^\s/?#\\:"'`;&|<>()]"""
_URL_PASSWORD = re.compile(
    # `/`, `?`, `#` and `\` end the host for a web client, so a "password" with one of them would hide it.
    # Database drivers read on to the `@`, unless what stands before could be a port.
    rf"(?:postgres(?:ql)?|mysql|rediss?|mongodb|amqps?)(?:\+\w{{1,20}})?://{_USER}{{0,200}}+:"
    r"(?P<lenient>(?!\d*[/?#])[^\s@\\]{1,200}+)@(?![^\s/]{0,200}@)"
    rf"|://{_USER}{{0,200}}+:(?P<password>[^\s/?#\\@]{{1,2000}}+(?:@[^\s/?#\\@.,:]{{1,100}}+(?=@))*+)@"
    r"|://(?P<token>[A-Za-z0-9_]{24,200}+)@"
    r"|sqlplus (?:-\w{1,10} )?\w{1,60}+/(?P<oracle>[^\s@/]{1,200}+)|:(?P<go>[^\s@/:]{1,200}+)@tcp\("
)


def url_passwords(text: str) -> Iterator[Found]:
    for match in _URL_PASSWORD.finditer(text):
        start, end = match.span(match.lastgroup or 0)
        is_default = text[start] == "-" and "${" in text[match.start() : start]  # as in `//${USER:-app}:...`
        if not is_default and (span := hideable(text, start, end)):
            yield Found(span)

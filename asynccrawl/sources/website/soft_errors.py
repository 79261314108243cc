"""Signs that an answer is an error in disguise. None is proof: classify.py says what else each needs."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Self
from urllib.parse import parse_qsl

from asynccrawl.model import Reason, Value, digest
from asynccrawl.regexes import lazy_regex

A_LINE = 200  # characters

NOT_FOUND = lazy_regex(
    r"\b404\b|not (be )?found|(can.?t|cannot|could(n.t| not)) (be )?f(ou|i)nd|(does(n.t| not)|no longer) exist"
    r"|nothing found|nicht gefunden|introuvable|non trouvée|n(o|ão|on) (encontrad|trovat)|niet gevonden"
    r"|не найден|見つかりません|不存在|未找到",
    re.IGNORECASE,
)
MAINTENANCE = lazy_regex(
    r"\b(under|for|scheduled|undergoing|performing) maintenance|maintenance mode|be (right )?back (soon|shortly)"
    r"|(temporarily|service) unavailable|(account|site) (has been |is )?suspended|database connection"
    r"|wartungsarbeiten|en maintenance|en mantenimiento|in manutenzione|メンテナンス中|维护中|технические работы",
    re.IGNORECASE,
)
OUTAGE = lazy_regex(
    rf"{MAINTENANCE.pattern}|\b(fatal|parse|internal( server)?|database|application|unexpected) error"
    r"|too many connections|(not|unable to) connect to|SQLSTATE\[|Traceback \(most recent|something went wrong"
    r"|try again (later|in a few)|back (soon|shortly)|(not |un)available in your (region|country|location)",
    re.IGNORECASE,
)
_REFUSAL = lazy_regex(
    r"\b(log|sign)(ged|ed)?[- ]?(in|on)\b|permission|not (allowed|authori[sz]ed)|unauthori[sz]ed|forbidden|no access"
    r"|access (is )?(denied|restricted)|(members|subscribers).only|session (has )?(expired|ended)|anmeld|zugriff"
    r"|connecte[rz]|accès|iniciar? sesión|acceso|accedi|inloggen|войд|войти|доступ|ログイン|登录|로그인",
    re.IGNORECASE,
)
CHALLENGE_TITLE = lazy_regex(
    r"just a moment\W*|attention required!.*|checking your browser.*|ddos-guard|pardon our interruption\W*"
    r"|(please )?verify(ing)? (that )?you(.re| are) (a )?human\W*|are you a (robot|human)\W*|human verification",
    re.IGNORECASE,
)
WAY_BACK_NAMES = "next|return|redirect|continue|goto|destination"
WAY_BACK = lazy_regex(rf"[?&]\w*({WAY_BACK_NAMES})\w*=", re.IGNORECASE)

_CHALLENGE_MARKS = (
    *(b"_cf_chl_opt", b"cf-browser-verification", b"captcha-delivery.com", b"px-captcha", b"Incapsula incident ID"),
    *(b"window.gokuProps", b"anubis_challenge", b"/.well-known/sgcaptcha", b"sucuri_cloudproxy_js"),
)
_SIGN_IN_PATH = lazy_regex(
    r"(?<![a-z])((log|sign)[-_]?(in|on)|sso|auth|authorize)(\.\w+)?/?$|^//(login|sso|auth)\.", re.IGNORECASE
)
_SIGN_IN_TITLE = lazy_regex(
    r"(^|[-–—|·•»:] )(please |user |member )?((log|sign)[- ]?(in|on)( (to|or) .*| required| page)?"
    r"|password (required|protected)|anmeld(en|ung)|connexion|se connecter|iniciar sesión|accedi|inloggen|вход"
    r"|ログイン|登录|로그인)($| ?[-–—|·•»:])",
    re.IGNORECASE,
)
_OUTAGE_PATH = lazy_regex(
    r"/((site|under|service|temporarily)[-_]?)?"
    r"(maint(enance)?([-_]?(mode|page))?|wartung|unavailable|offline|outage|down(time)?|suspended(page)?|50[0-4x])"
    r"(\.\w+|/|/index\.\w+)?$|^//(maintenance|status)\.",
    re.IGNORECASE,
)
_APOLOGY = lazy_regex(r"\W*((wh)?oops|sorry|hmm+|uh.?oh|error|fehler|erreur)\b", re.IGNORECASE)
_UNLOADED = lazy_regex(r"(could(n.t| not)|can.?(no)?t|failed to|unable to) (be )?(load|fetch)", re.IGNORECASE)
_CLOCK = lazy_regex(r"\d\d:\d\d:\d\d")


class StockAnswer(Value, frozen=True):
    """What a host answers, with status 200, for URLs that cannot exist."""

    words: list[str]
    """Those that two such answers share."""
    slack: int
    """How many others they have, such as the URL or a request's id."""
    echoes_url: bool
    links: frozenset[str]

    @classmethod
    def of(cls, one: str, other: str, token: str, links: frozenset[str]) -> Self | None:
        """`token` is the random part of the first one's URL."""
        ours, theirs = _words(one), _words(other)
        counts, other_counts = Counter(ours), Counter(theirs)
        shared = [word for word in ours if counts[word] == other_counts[word]]
        slack = max(len(ours), len(theirs)) - len(shared)
        return cls(shared, slack, token in one.lower(), links) if shared else None

    def matches(self, url: str, text: str) -> bool:
        most = len(self.words) + self.slack * (len(re.findall(r"[^\W_]+", url)) if self.echoes_url else 1)
        words = _words(text[: 100 * most + len(url)])
        remaining = iter(words)
        return len(words) <= most and all(word in remaining for word in self.words)

    @property
    def is_error(self) -> bool:
        """Otherwise it may be a real page that the host falls back to."""
        start = " ".join(self.words[:60])
        return self.echoes_url or bool(NOT_FOUND.search(start)) or _admits_failure(start)


def has_challenge_header(headers: Mapping[str, str]) -> bool:
    return "cf-mitigated" in headers or "x-amzn-waf-action" in headers


def has_challenge_script(body: bytes, text: str = "") -> bool:
    """A mark that the text shows is being discussed, not run."""
    return any(mark in body and mark.decode() not in text for mark in _CHALLENGE_MARKS)


def apologises(brief: str) -> bool:
    """Whether a page's title and text are no more than a line or two, of which one admits a failure."""
    return len(brief) < A_LINE and any(map(_admits_failure, brief.splitlines()))


def _admits_failure(text: str) -> bool:
    return bool(_APOLOGY.match(text) or _UNLOADED.search(text))


def says_refused(text: str) -> bool:
    """Whether a page's text is no more than a line that turns its reader away."""
    return len(text) < A_LINE and bool(_REFUSAL.search(text))


def named_detour(source: str, target: str) -> Reason | None:
    """Whether a redirect between two keys leads to what is named like a sign-in or maintenance page."""
    for pattern, reason in ((_SIGN_IN_PATH, Reason.LOGIN), (_OUTAGE_PATH, Reason.HTTP_ERROR)):
        if pattern.search(target.partition("?")[0]) and not pattern.search(source.partition("?")[0]):
            return reason
    return None


def leads_back(url: str, path: str) -> bool:
    """Whether a URL has this path as its return address."""
    values = (value for name, value in parse_qsl(url.partition("?")[2]) if WAY_BACK.match(f"?{name}="))
    return any(re.sub(r"^https?://[^/]*|\?.*", "", value) == path.partition("?")[0] for value in values)


def is_named_sign_in(key: str, title: str) -> bool:
    """The whole of its last segment, or of a part of its title, must say so: "Cannot log in" is a forum's topic."""
    segment = key.partition("?")[0].rstrip("/").rpartition("/")[2]
    return bool(_SIGN_IN_PATH.match(segment) or _SIGN_IN_TITLE.search(title))


def notice_digest(brief: str) -> str:
    """The same for every copy of a notice, whatever times, ids and paths its text quotes."""
    title, _, text = brief.partition("\n")
    return digest(title, *(word for word in text.split() if not re.search(r"[\d/]", word)))


def _words(text: str) -> list[str]:
    return _CLOCK.sub("", text).split()

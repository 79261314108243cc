"""URLs that do something when they are requested, such as locking a page for editing or filling a cart.

A verb alone is no sign, since pages are named after verbs. It must be given as a command, or be given an object.
"""

from asynccrawl.extraction.sessions import AGAINST_FORGERY
from asynccrawl.regexes import lazy_regex

_CART = r"add[-_]?to[-_]?(cart|basket|bag|wishlist|compare)|(cart|basket|wishlist)[/.](add|remove)"
_VERB = (
    rf"(edit|delete|remove|destroy|trash|purge|revert|rollback|(un)?subscribe|(up|down)vote|un(watch|follow)|{_CART})"
)
_COMMAND, _END = r"(?<![^&;])(action|act|do|task)=(\w+\.)?", r"(?![^&;#])"

_IN_QUERY = lazy_regex(
    rf"(?i){_COMMAND}({_VERB}([-_]\w+)?|add|create|save|vote|(log|sign)[-_]?out){_END}"
    rf"|(?<![^&;]){_VERB}([-_](id|item))?=(?=[1-9]|0\w|true|yes)|^edit{_END}"
)
_TOKENS = "|".join(AGAINST_FORGERY)
_OBJECT = lazy_regex(rf"(?i)(?<![^&;])(id=\d|\w*(nonce|{_TOKENS})\w*=\w)")
_WITH_AN_OBJECT = lazy_regex(rf"(?i)/{_VERB}(?=(\.[a-z]+|/)?\?)|(?<=[?&;])(op|cmd|mode)={_VERB}{_END}")
_IN_PATH = lazy_regex(rf"(?i)/({_CART})/(?=(.*/)?\d+(/|$))")
# For a stranger these do nothing, and may be a video's ?action=watch or a manual's /v/3/delete.
_MEMBERS_VERB = (
    rf"({_VERB}|add|create|move|clone|cancel|restore|approve|reject|accept|decline|dismiss|resend|reopen|toggle"
    r"|enable|disable|(un)?lock|(un)?publish|(de)?activate|revoke|unhold|unassign)"
)
# These are also nouns or common in slugs, as in /claim/7, so they count only after their object or without a value.
_VERB_OR_NOUN = rf"({_MEMBERS_VERB}|take|close|claim|assign|hold|resolve|reset|retry|ban|mark_(as_\w+|(un)?read))"
# The other verbs are in too many slugs, such as door_lock and edit_history.
_COMPOUND = rf"[a-z]+_{_VERB}|(delete|remove|destroy|purge|revert|(un)?subscribe)_[a-z]+"
_IN_QUERY_OF_A_MEMBER = lazy_regex(
    rf"(?i){_COMMAND}(watch|follow|like|set([-_]|(?-i:[A-Z]))\w+|{_VERB_OR_NOUN}){_END}"
    rf"|(?<![^&;]){_VERB_OR_NOUN}{_END}"
)
# Whatever its verb, a link has a token against forgery because following it changes something.
_TOKEN = lazy_regex(rf"(?i)(?<![^&;])({_TOKENS})=(?=[^&;#])")
_ONLY_READS = lazy_regex(r"(?i)download|/attachment\.php|[?&]page=\d")
_IN_PATH_OF_A_MEMBER = lazy_regex(
    rf"(?i)(?<!/\d{{4}})/\d+/({_VERB_OR_NOUN}|{_COMPOUND})(?=/?$)"
    rf"|/({_MEMBERS_VERB}|{_COMPOUND}|delete-[a-z]+)/\d+(?=/?$)"
    rf"|/_({_MEMBERS_VERB}|new|upload|settings)(?=/|$)"
    # Merely showing these can make a token or a second factor's secret.
    r"|^/(_?accounts?|users?|my|me|profile)/(settings|preferences|security|(change[-_])?password|api[-_]?keys?)(?=/|$)"
)


def action_in(key: str, *, is_signed_in: bool = True) -> str | None:
    """Return the part of a key that gives a command."""
    path, _, query = key.partition("?")
    found = _IN_PATH.search(path)
    if query and not found:
        found = _IN_QUERY.search(query) or (_OBJECT.search(query) and _WITH_AN_OBJECT.search(key))
    if is_signed_in and not found:
        found = _IN_QUERY_OF_A_MEMBER.search(query) or _IN_PATH_OF_A_MEMBER.search(path)
    if is_signed_in and not found and not _ONLY_READS.search(key):
        found = _TOKEN.search(query)
    return found[0] if found else None

"""Finding the form to sign in with, and filling it in as a browser would."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.login.settings import Login

PASSWORD = 'input[type="password" i]:not([autocomplete="new-password" i])'
TEXT = 'input:is(:not([type]), [type=""], [type="text" i], [type="email" i], [type="tel" i])'
SUBMIT = 'button:not([type]), :is(button, input)[type="submit" i], input[type="image" i]'
NAMES_A_USER = lazy_regex(r"user|e-?mail|log[-_]?in|\blog\b|account|identifier|\buid\b", re.IGNORECASE)
ASIDE = lazy_regex(r"search|newsletter|subscri|regist|sign[-_ ]?up|forgot|reset|cancel|create", re.IGNORECASE)
_COMPLAINTS = '[role="alert"], [class*="error" i], [id*="error" i], [class*="danger" i], [class*="invalid" i]'
_NOT_TYPED_IN = ("submit", "image", "button", "reset", "file")
_HIDDEN = '[hidden], [tabindex="-1"], [aria-hidden="true"], [style*="display:none"], [style*="display: none"]'


@dataclass(frozen=True)
class Form:
    action: str | None
    """None if only a script could submit it."""
    fields: list[tuple[str, str]]
    username: str | None
    """The name of that field. A form in two steps has first only this one, and then perhaps only the next."""
    password: str | None
    multipart: bool = False

    def filled(self, username: str, password: str) -> list[tuple[str, str]]:
        typed = {self.username: username, self.password: password}
        return [(name, typed.get(name, value)) for name, value in self.fields]


def find_form(tree: LexborHTMLParser, url: str, login: Login) -> Form | None:
    """A page may also have forms to search, subscribe and register."""
    candidates = []
    for form in tree.css("form"):
        passwords = shown(form, login.password_field or PASSWORD)
        texts = shown(form, login.username_field or TEXT)
        named = [each for each in texts if login.username_field or NAMES_A_USER.search(_hints(each))]
        label = f"{_hints(first)} {first.text()}" if (first := form.css_first(SUBMIT)) else ""
        is_aside = bool(ASIDE.search(f"{label} {_hints(form).partition('?')[0]}"))
        if len(passwords) == 1 or (named and not passwords and not is_aside):
            rank = not passwords, is_aside, len(texts) > 1
            candidates.append((rank, form, next(iter(named or texts), None), next(iter(passwords), None)))
    if not candidates:
        return None
    _, form, username, password = min(candidates, key=lambda each: each[0])
    buttons = form.css(login.submit or SUBMIT)
    button = min(buttons, key=lambda each: bool(ASIDE.search(f"{_hints(each)} {each.text()}")), default=None)
    said = dict(form.attributes)
    if button and (elsewhere := button.attrs.get("formaction")):
        said["action"] = elsewhere
    names = [each.attrs.get("name") if each else None for each in (username, password)]
    is_plain = (said.get("method") or "").lower() == "post" and "onsubmit" not in said and names[bool(password)]
    if is_plain and (button or not login.submit):
        base = (element := tree.css_first("base[href]")) and urls.join(url, element.attrs["href"] or "")
        action = urls.join(base or url, said.get("action") or url)
    else:
        action = None
    return Form(action, _fields(form, button), names[0], names[1], "multipart" in (said.get("enctype") or ""))


def complaint(tree: LexborHTMLParser) -> str:
    """What the page says went wrong, if it says."""
    said = (" ".join(each.text().split()) for each in tree.css(_COMPLAINTS) if not each.css_first("input"))
    return next((text for text in said if 0 < len(text) < 300), "")


def _fields(form: LexborNode, button: LexborNode | None) -> list[tuple[str, str]]:
    fields = []
    for control in form.css(":is(input, select, textarea, button)[name]:not([disabled])"):
        said = control.attributes
        kind, value = (said.get("type") or "").lower(), said.get("value") or ""
        if control.tag == "select":
            option = control.css_first("option[selected]") or control.css_first("option")
            value = (option.attrs.get("value", option.text(strip=True)) or "") if option else ""
        elif control.tag == "textarea":
            value = control.text()
        elif kind in ("checkbox", "radio"):
            if "checked" not in said:
                continue
            value = value or "on"
        elif (control.tag == "button" or kind in _NOT_TYPED_IN) and not (button and control.mem_id == button.mem_id):
            continue
        fields.append((said["name"] or "", value))
    return fields


def shown(form: LexborNode, selector: str) -> list[LexborNode]:
    """Hidden fields are traps for robots, or are there for password managers."""
    hidden = {each.mem_id for each in form.css(f":is({_HIDDEN}), form :is({_HIDDEN}) input")}
    return [each for each in form.css(selector) if each.mem_id not in hidden]


def _hints(element: LexborNode) -> str:
    names = "name", "id", "type", "autocomplete", "role", "class", "value", "action"
    return " ".join(filter(None, map(element.attrs.get, names)))

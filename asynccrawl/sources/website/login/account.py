"""A login's secrets, once read, and the one origin that they may go to."""

from dataclasses import dataclass, field

from asynccrawl.errors import SourceError
from asynccrawl.net import urls
from asynccrawl.net.secrets import redact
from asynccrawl.sources.website.login.settings import Login

USE_A_SAVED_SESSION = "for single sign-on or a second factor, save a session from a browser and give it as session_file"


@dataclass(frozen=True)
class Account:
    login: Login
    url: str
    username: str = field(repr=False)
    password: str = field(repr=False)

    def check_destination(self, url: str) -> None:
        if not urls.shares_credentials(self.url, url):
            raise self.failure(
                f"it leads to {urls.origin(url)}, and a password goes only to its own origin; {USE_A_SAVED_SESSION}"
            )

    def rejection(self, complaint: str) -> SourceError:
        return self.failure("the user name or password was not accepted" + (complaint and f" ({complaint})"))

    def failure(self, cause: str) -> SourceError:
        return SourceError(redact(f"cannot sign in at {self.url}: {cause}"))

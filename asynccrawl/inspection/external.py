"""The domains that websites link to."""

from collections import Counter, defaultdict

from asynccrawl.inspection.addresses import covers, source_named
from asynccrawl.model import Value
from asynccrawl.sources.website.site import site_of
from asynccrawl.store import lookups, sources
from asynccrawl.store.database import Connection

_SOCIAL_MEDIA = frozenset(
    """addthis.com addtoany.com bsky.app discord.com discord.gg facebook.com fb.com fb.me fb.watch flickr.com
    fosstodon.org hachyderm.io instagram.com line.me linkedin.com lnkd.in m.me mastodon.online mastodon.social
    messenger.com ok.ru pin.it pinterest.com plus.google.com redd.it reddit.com sharethis.com snapchat.com t.co t.me
    telegram.me threads.com threads.net tiktok.com tumblr.com twitch.tv twitter.com vimeo.com vk.com wa.me weibo.com
    whatsapp.com x.com xing.com youtu.be youtube-nocookie.com youtube.com""".split()  # noqa: SIM905
)


class Domain(Value, frozen=True):
    domain: str
    """A host, without `www.`."""
    urls: int
    """How many different URLs on it are linked."""
    example: str
    sources: tuple[str, ...]
    """Those that link to it."""
    crawled_as: str | None = None
    """The source that it is the site of, if any."""


def external(db: Connection, source: str | None = None, *, social: bool = False) -> list[Domain]:
    """Most linked first. Mail and phone links are never stored."""
    every = sources.all_sources(db)
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    linking = defaultdict(list)
    for each in every if source is None else [source_named(db, source)]:
        for host, count, example in lookups.other_hosts(db, each):
            if not covers(each, host) and (social or not is_social(host)):
                counts[host] += count
                examples.setdefault(host, example)
                linking[host].append(each.name)
    homes = {site.host: each.name for each in every if (site := site_of(each))}
    ranked = sorted(counts, key=lambda host: (-counts[host], host))
    return [Domain(host, counts[host], examples[host], tuple(linking[host]), homes.get(host)) for host in ranked]


def is_social(host: str) -> bool:
    labels = host.partition(":")[0].split(".")
    return any(".".join(labels[start:]) in _SOCIAL_MEDIA for start in range(len(labels)))

from asynccrawl import Website
from asynccrawl.config.checks import check
from tests.support.hierarchies import Tree
from tests.support.sites import Reply, page


async def test_each_source_is_tried_once_and_nothing_is_kept(serve, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def home(request):
        return page("home", "/a") if request.headers.get("Authorization") == "Bearer right-token" else Reply(status=401)

    async def refuse(http):
        raise PermissionError("wrong-token has expired")

    site, tree = serve({"/": home}), Tree(page_size=1).put("a").put("b")
    results = await check(
        [
            Website(site.url, name="right", bearer="right-token"),
            Website(site.url, name="wrong", bearer="wrong-token"),
            tree.source(),
            tree.source(open=refuse),
        ]
    )
    assert [each.ok for each in results] == [True, False, True, False]
    assert "401" in results[1].detail
    assert [each.detail for each in results[2:]] == [
        "its root lists 1 and more",
        "open raised PermissionError: [secret] has expired",
    ]
    assert (tree.calls, set(site.requested())) == ({("discover", ""): 1}, {"/robots.txt", "/"})
    assert not list(tmp_path.iterdir())

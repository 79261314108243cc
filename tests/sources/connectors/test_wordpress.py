"""On a real WordPress: Debian's, with PHP's own server and MariaDB."""

import os
import random
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import pytest

from asynccrawl import PUBLIC, RESTRICTED, Permissions, UsageError
from asynccrawl.sources.connectors import bodies, wordpress
from asynccrawl.sources.connectors.wordpress import WordPress
from tests.sources.connectors.fakes import start_server, stored_bytes
from tests.sources.connectors.faults import SEEDS, check_every_fault, http_faults
from tests.support import require
from tests.support.postgres import free_port
from tests.support.sites import Reply, page, redirect

SCRIPT = Path(__file__).with_name("wordpress.php")
CONTENT = """
    $wpdb->query("TRUNCATE wp_posts");
    delete_option('closed');
    function add($title, $more = []) {
        $post = ['post_title' => $title, 'post_content' => "All about $title.", 'post_status' => 'publish'];
        wp_insert_post($more + $post + ['post_author' => 1]);
    }
    foreach (range(1, 12) as $n) add("Post $n");
    add("Tom & Jerry's <em>café</em>", ['post_type' => 'page', 'post_content' => '<ul><li><a href="/a">One</a></ul>']);
    add('Private', ['post_status' => 'private']);
    add('Draft', ['post_status' => 'draft']);
    add('Protected', ['post_password' => 'sesame']);
"""


class Blog:
    def __init__(self, folder, database_port):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.environment = os.environ | {"WP_FOLDER": folder, "WP_URL": self.url, "WP_DB": f"127.0.0.1:{database_port}"}
        self.password = None

    def php(self, code):
        return subprocess.run(["php", SCRIPT, code], env=self.environment, check=True, stdout=-1, text=True).stdout

    def source(self, member=False, **settings):
        login = {"user": "admin", "password": self.password} if member else {}
        return WordPress(self.url, **login | settings)


@pytest.fixture(scope="module")
def installed(mariadb):
    require(shutil.which("php") and Path("/usr/share/wordpress").is_dir(), "WordPress is not installed")
    with TemporaryDirectory() as folder, ExitStack() as stack:
        blog = Blog(folder, mariadb)
        blog.php("wp_install('Blog', 'admin', 'admin@example.com', false); update_option('permalink_structure', '');")
        blog.password = blog.php(
            "echo WP_Application_Passwords::chunk_password("
            "WP_Application_Passwords::create_new_application_password(1, ['name' => 'crawler'])[0]);"
        )
        command = ["php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{blog.port}", "-t", folder, SCRIPT]
        start_server(stack, command, blog.port, env=blog.environment)
        yield blog


@pytest.fixture
def blog(installed, monkeypatch):
    monkeypatch.setattr(wordpress, "_PAGE", 5)
    monkeypatch.setattr(wordpress, "_OVERLAP", 1)
    installed.php(CONTENT)
    return installed


async def by_title(trial):
    return {each.title: each for each in (await trial.documents()).values()}


async def test_a_visitor_reads_what_is_published(trial, blog):
    report = await trial.crawl(blog.source())
    assert (report.added, report.failed) == (13, 0)
    found = await by_title(trial)
    assert (found["Post 7"].text, found["Post 7"].url) == ("Post 7\n\nAll about Post 7.", f"{blog.url}/?p=7")
    assert found["Tom & Jerry’s café"].text.endswith("- One")
    assert {each.permissions for each in found.values()} == {PUBLIC}


async def test_a_refresh_follows_edits_and_every_way_of_withdrawing(trial, blog):
    await trial.crawl(blog.source())
    blog.php("""
        wp_update_post(['ID' => 1, 'post_content' => 'Rewritten.']);
        wp_trash_post(2);
        wp_update_post(['ID' => 3, 'post_status' => 'private']);
        wp_update_post(['ID' => 4, 'post_password' => 'sesame']);
    """)
    report = await trial.crawl(blog.source())
    assert (report.updated, report.deleted, report.unchanged) == (1, 3, 9)


async def test_a_member_reads_private_posts_and_publishes_nothing_of_a_members(trial, blog, monkeypatch):
    monkeypatch.setattr(bodies, "_HELD_BYTES", 0)
    assert (await trial.crawl(blog.source(member=True))).added == 14
    blog.php("wp_update_post(['ID' => 3, 'post_status' => 'private']);")
    report = await trial.crawl(blog.source(member=True))
    assert (report.added, report.updated, report.deleted) == (0, 1, 0)
    restricted = [each for each in (await trial.documents()).values() if each.permissions != PUBLIC]
    assert [each.permissions for each in restricted] == 2 * [
        Permissions.only(["wordpress:private:posts", "wordpress:user:1"])
    ]
    assert [each for each in (await trial.documents()).values() if "For members" in each.text] == restricted
    assert blog.password.encode() not in stored_bytes(trial)


async def test_nothing_of_a_closed_site_is_public(trial, blog):
    blog.php("update_option('closed', 1);")
    assert "rest_not_logged_in" in (await trial.crawl(blog.source())).error
    assert (await trial.crawl(blog.source(member=True, private=False))).added == 13
    assert {each.permissions for each in (await trial.documents()).values()} == {RESTRICTED}


async def test_a_wrong_password_deletes_nothing(trial, blog):
    await trial.crawl(blog.source(member=True))
    report = await trial.crawl(blog.source(member=True, password="revoked"))
    assert (report.status, report.deleted) == ("failed", 0)
    assert "refused the credentials" in report.error


async def test_deletions_between_pages_lose_no_other_post(trial, blog):
    await trial.crawl(blog.source())
    blog.php("update_option('doomed', [1, 2, 3]);")
    report = await trial.crawl(blog.source())
    assert report.deleted == 0
    assert "listed only in part" in report.warnings[0]
    assert (await trial.crawl(blog.source())).deleted == 3


async def test_an_author_sees_deletions_among_the_private_posts_of_others(trial, blog):
    password = blog.php("""
        $id = username_exists('ann') ?: wp_insert_user(['user_login' => 'ann', 'user_pass' => 'x', 'role' => 'author']);
        foreach (range(1, 14) as $n) {
            $post = ['post_title' => "Secret $n", 'post_content' => "Secret $n.", 'post_status' => 'private'];
            wp_insert_post($post + ['post_author' => in_array($n, [1, 2, 14]) ? $id : 1]);
        }
        echo WP_Application_Passwords::create_new_application_password($id, ['name' => uniqid()])[0];
    """)
    source = blog.source(user="ann", password=password)
    assert (await trial.crawl(source)).added == 16
    blog.php("wp_trash_post(17);")
    report = await trial.crawl(source)
    assert (report.deleted, report.failed, report.warnings) == (1, 0, ())


@pytest.mark.parametrize("change", ["'post_password' => 'sesame'", "'post_status' => 'private'"])
async def test_locked_posts_lose_their_readers_while_their_deletion_is_held(trial, blog, change):
    await trial.crawl(blog.source())
    blog.php(f"foreach (range(1, 12) as $id) wp_update_post(['ID' => $id, {change}]);")
    for _ in range(2):
        assert len((await trial.crawl(blog.source())).held) == 12
        assert sum(each.permissions.admits([]) for each in (await trial.documents()).values()) == 1
    blog.php("$wpdb->query(\"UPDATE wp_posts SET post_password = '', post_status = 'publish' WHERE ID <= 12\");")
    assert (await trial.crawl(blog.source())).updated == 12
    assert {each.permissions for each in (await trial.documents()).values()} == {PUBLIC}


@pytest.mark.parametrize("seed", SEEDS)
async def test_no_single_fault_leaks_or_deletes(monkeypatch, blog, seed):
    rng = random.Random(seed)
    edited, hidden, locked = rng.sample(range(1, 8), 3)
    blog.php("$wpdb->query('DELETE FROM wp_posts WHERE ID BETWEEN 8 AND 12');")

    def edit():
        blog.php(f"""
            wp_update_post(['ID' => {edited}, 'post_content' => 'Rewritten.']);
            wp_update_post(['ID' => {hidden}, 'post_status' => 'private']);
            wp_update_post(['ID' => {locked}, 'post_password' => 'sesame']);
        """)

    source = blog.source(member=True, post_types="posts", retries=0, patience=0)
    await check_every_fault(source, http_faults(monkeypatch), edit, rng)


async def test_an_unknown_type_is_named(trial, blog):
    assert "(rest_no_route) for recipes" in (await trial.crawl(blog.source(post_types="recipes"))).error


async def test_a_site_that_is_not_wordpress_is_told_so(trial, serve):
    site = serve()
    site.otherwise = page("home")
    assert "cannot read the WordPress REST API" in (await trial.crawl(WordPress(site.url))).error


def test_settings():
    assert WordPress("example.com/blog/wp-json/wp/v2/posts?page=2").name == "wordpress:example.com/blog"
    for settings in ({"user": "admin"}, {"post_types": ["../users"]}):
        with pytest.raises(UsageError):
            WordPress("example.com", **settings)


async def test_posts_made_private_while_a_run_was_stopped_are_closed_when_it_resumes(trial, blog):
    await trial.crawl(blog.source())
    blog.php("$wpdb->query(\"UPDATE wp_posts SET post_content = 'Edited.'\");")
    await trial.crawl(blog.source(), max_pages=8)
    blog.php("$wpdb->query(\"UPDATE wp_posts SET post_status = 'private'\");")
    report = await trial.crawl(blog.source())
    documents, missing = await trial.documents(), report.failures[0]
    assert "went missing" in missing.detail
    assert documents[missing.example].permissions == Permissions.only(())


async def test_a_redirect_to_the_login_page_shows_that_visitors_are_shut_out(trial, blog, serve):
    async def relay(request):
        if is_closed and "Authorization" not in request.headers:
            return redirect("/wp-login.php?reauth=1", 302)
        headers = {name: request.headers[name] for name in ("Authorization",) if name in request.headers}
        async with aiohttp.request("GET", blog.url + request.raw_path, headers=headers) as response:
            return Reply(await response.text(), response.status, {"Content-Type": "application/json"})

    (site := serve({"/wp-login.php?reauth=1": page("login")})).otherwise = relay
    for is_closed in (False, True):
        await trial.crawl(WordPress(site.url, user="admin", password=blog.password))
        assert any(each.permissions == PUBLIC for each in (await trial.documents()).values()) != is_closed

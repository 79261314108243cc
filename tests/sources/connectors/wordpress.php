<?php
// Debian's WordPress, configured from the environment. It serves a request, or evaluates its argument.
define('ABSPATH', '/usr/share/wordpress/');
define('DB_NAME', 'wordpress');
define('DB_USER', 'root');
define('DB_PASSWORD', '');
define('DB_CHARSET', 'utf8mb4');
define('DB_HOST', getenv('WP_DB'));
define('WP_CONTENT_DIR', getenv('WP_FOLDER'));
define('WP_HOME', getenv('WP_URL'));
define('WP_SITEURL', getenv('WP_URL'));
define('WP_ENVIRONMENT_TYPE', 'local');  // application passwords otherwise need TLS
define('DISABLE_WP_CRON', true);
define('WP_HTTP_BLOCK_EXTERNAL', true);
$table_prefix = 'wp_';

function wp_mail() { return true; }
require ABSPATH . 'wp-includes/plugin.php';
add_filter('pre_http_request', fn() => new WP_Error('blocked', 'No outside requests'));
// What a plugin that closes the site does.
add_filter('rest_authentication_errors', fn($result) => get_option('closed') && !is_user_logged_in()
    ? new WP_Error('rest_not_logged_in', 'Members only', ['status' => 401]) : $result, 200);
// What a membership plugin does.
add_filter('the_content', fn($html) => is_user_logged_in() ? "$html<p>For members.</p>" : $html);
// An edit in the middle of a listing.
add_action('rest_api_init', function () {
    if (!empty($_GET['offset']) && $doomed = get_option('doomed')) {
        delete_option('doomed');
        array_map('wp_trash_post', $doomed);
    }
});

if (PHP_SAPI === 'cli') {
    define('WP_INSTALLING', true);
    $_SERVER['HTTP_HOST'] = '127.0.0.1';
}
require ABSPATH . 'wp-settings.php';
if (PHP_SAPI === 'cli') {
    require ABSPATH . 'wp-admin/includes/upgrade.php';
    eval($argv[1]);
} else {
    wp();
}

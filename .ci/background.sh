# Sourced by .ci/run. The tests leave a third of the CPU idle, so other scripts install what they need meanwhile, at the
# lowest priority. Whatever has time limits takes turns, so that nothing is starved: see `in_turn` in scratch.sh.
temporary=$(mktemp -d)
export TURNS=$temporary/turns
declare -A running=()
trap 'for job in "${running[@]}"; do kill -- -"$job" 2> /dev/null || true; done; rm -rf "$temporary"' EXIT

# The first turn is this shell's, until it calls `end_turn`.
exec 9> "$TURNS"
flock 9
end_turn() { flock -u 9; }

# Starts a command, under a name.
start() {
    set -m  # or it would ignore Ctrl-C, which tests send
    "${@:2}" < /dev/null &> "$temporary/$1" 9>&- &
    running[$1]=$!
    set +m
}

# Waits for the command of this name, prints its output, and fails if it did.
finish() {
    local status=0
    wait "${running[$1]}" || status=$?
    unset "running[$1]"
    cat "$temporary/$1"
    echo "$1: exit status $status, $SECONDS s into the run"
    return "$status"
}

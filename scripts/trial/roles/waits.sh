# shellcheck shell=bash disable=SC2154,SC2034 # The parts of try-on-azure.sh share their variables.
# Part of try-on-azure.sh --roles: runs statecheck, several waits at a time, and keeps a trace of each.
# Each wait has a name, which also names its files. Times are values of bash's SECONDS.

# This is twice a role's longest expected delay, so that a longer delay can still be measured.
default_timeout=20m

find_statecheck() {
  if [[ -n $binary ]]; then
    [[ -f $binary ]] || fail "--binary $binary is not a file; check the path"
    # A bare name would be looked for on PATH.
    statecheck=$(dirname -- "$binary")/${binary##*/}
  else
    statecheck=$(command -v statecheck) || fail "statecheck is not on PATH; install it, or give --binary FILE"
  fi
  [[ $("$statecheck" --help 2>/dev/null) == *--trace* ]] ||
    fail "$statecheck is not a statecheck that runs here and has --trace; give a current one with --binary FILE"
}

# start_wait NAME ARGUMENT... starts statecheck in the background. Without a --timeout argument, it uses
# default_timeout.
start_wait() {
  local name=$1 deadline=(--timeout "$default_timeout")
  shift
  [[ " $* " != *" --timeout "* ]] || deadline=()
  mkdir -p "$logs/waits" "$logs/traces"
  : >"$logs/waits/$name.log"
  # statecheck must sign in as the caller who gets the roles, whatever other credentials the environment has.
  "$statecheck" "$@" ${deadline[@]+"${deadline[@]}"} --auth cli --ci none --output json \
    --trace "$logs/traces/$name.jsonl" </dev/null >"$logs/waits/$name.json" 2>>"$logs/waits/$name.log" &
  echo "$!" >"$logs/waits/$name.pid"
  echo "$SECONDS" >"$logs/waits/$name.start"
}

# Waits for the named run of statecheck to end, prints its log, and fails unless the run exited 0.
wait_passes() {
  local record=$logs/waits/$1 status=0
  if [[ ! -f $record.exit ]]; then
    wait "$(cat "$record.pid")" || status=$?
    echo "$status" >"$record.exit"
  fi
  cat "$record.log"
  [[ $(cat "$record.exit") == 0 ]]
}

# run_wait NAME ARGUMENT...
run_wait() {
  start_wait "$@"
  wait_passes "$1"
}

# Prints the time at which a wait ended. It uses the wait's own elapsed time, because this script may have been busy
# with another wait at that moment.
end_time_of() {
  local elapsed
  elapsed=$(sed -n 's/^  "elapsedSeconds": \([0-9]*\).*/\1/p' "$logs/waits/$1.json")
  echo $(($(cat "$logs/waits/$1.start") + ${elapsed:-0}))
}

has_serving_proof() { grep -q '"proof": "serving"' "$logs/waits/$1.json"; }

# wait_for_log NAME PATTERN blocks until the wait's log matches the pattern. It fails if the wait ends without a match.
wait_for_log() {
  local log=$logs/waits/$1.log
  # statecheck prints its JSON result last, so a result means that the log is complete.
  until grep -q "$2" "$log" || [[ -s $logs/waits/$1.json ]] || ! kill -0 "$(cat "$logs/waits/$1.pid")" 2>/dev/null; do
    sleep 1
  done
  cat "$log"
  grep -q "$2" "$log"
}

# Blocks until the wait logs its first poll. A progress line has the target's quoted name, followed by a colon.
has_polled() { wait_for_log "$1" '^\[.*": '; }

stop_waits() {
  local pid
  for pid in $(jobs -p -r); do
    kill "$pid" 2>/dev/null
  done
  wait
}

# Replaying the trace of each finished wait must give that wait's exit code.
traces_replay() {
  local record name status all_match=true
  for record in "$logs"/waits/*.exit; do
    name=${record##*/} status=0
    name=${name%.exit}
    "$statecheck" replay "$logs/traces/$name.jsonl" </dev/null >"$logs/waits/$name.replay.log" 2>&1 || status=$?
    [[ $status != "$(cat "$record")" ]] || continue
    echo "$name exited $(cat "$record"), and its replay $status; see $logs/waits/$name.replay.log"
    all_match=false
  done
  [[ $all_match == true ]]
}

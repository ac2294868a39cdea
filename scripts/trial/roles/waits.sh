# shellcheck shell=bash disable=SC2154,SC2034 # The parts of try-on-azure.sh share their variables.
# Part of try-on-azure.sh --roles: runs statecheck, several waits at a time, and keeps a trace of each.
# A wait has a name. Times are bash's SECONDS.

# Twice a role's longest time, so that a lag beyond that is still measured.
patience=20m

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

# start_wait NAME ARGUMENT... Where the arguments have no deadline, it is $patience.
start_wait() {
  local name=$1 deadline=(--timeout "$patience")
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

# Waits for the named run of statecheck to end, prints its log, and fails unless it was ready.
passes() {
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
  passes "$1"
}

# When a wait ended, by its own clock, since the script may have been busy with another then.
end_of() {
  local elapsed
  elapsed=$(sed -n 's/^  "elapsedSeconds": \([0-9]*\).*/\1/p' "$logs/waits/$1.json")
  echo $(($(cat "$logs/waits/$1.start") + ${elapsed:-0}))
}

was_seen_serving() { grep -q '"proof": "serving"' "$logs/waits/$1.json"; }

# comes_to_say NAME PATTERN waits for those words in its log. It fails if the wait ends without them.
comes_to_say() {
  local log=$logs/waits/$1.log
  # The result is printed last.
  until grep -q "$2" "$log" || [[ -s $logs/waits/$1.json ]] || ! kill -0 "$(cat "$logs/waits/$1.pid")" 2>/dev/null; do
    sleep 1
  done
  cat "$log"
  grep -q "$2" "$log"
}

# A line of progress names what was read, and then has a colon.
has_polled() { comes_to_say "$1" '^\[.*": '; }

stop_waits() {
  local pid
  for pid in $(jobs -p -r); do
    kill "$pid" 2>/dev/null
  done
  wait
}

# Each wait that ran to its end must end the same way from its trace.
traces_replay() {
  local record name status are_alike=true
  for record in "$logs"/waits/*.exit; do
    name=${record##*/} status=0
    name=${name%.exit}
    "$statecheck" replay "$logs/traces/$name.jsonl" </dev/null >"$logs/waits/$name.replay.log" 2>&1 || status=$?
    [[ $status != "$(cat "$record")" ]] || continue
    echo "$name exited $(cat "$record"), and its replay $status; see $logs/waits/$name.replay.log"
    are_alike=false
  done
  [[ $are_alike == true ]]
}

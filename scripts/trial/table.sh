# shellcheck shell=bash disable=SC2154 # The variables are shared with try-on-azure.sh.
# Part of try-on-azure.sh: records which assumptions hold, and prints their table.

verdicts=''

assumption_holds() { [[ $verdicts == *" $1=holds "* ]]; }

# verify KEY COMMAND... runs the command, records whether the assumption KEY holds, and fails if the command fails.
verify() {
  local key=$1
  shift
  echo "$(date +%H:%M) trying $key; follow it in $logs/$key.log"
  if "$@" >>"$logs/$key.log" 2>&1; then
    verdicts+=" $key=holds "
  else
    verdicts+=" $key=fails "
    echo "      It fails. Its log ends:"
    tail -n 8 "$logs/$key.log" | cut -c 1-1000 | tr -c '[:print:]\n' ' ' | sed -e 's/#/# /g' -e 's/^/      | /'
    return 1
  fi
}

# Prints each assumption's result, and fails unless every assumption holds.
print_table() {
  local assumption key words verdict all_hold=true
  {
    printf '\n%-10s %-14s %s\n' RESULT KEY ASSUMPTION
    for assumption in "${assumptions[@]}"; do
      read -r key words <<<"$assumption"
      case $verdicts in
        *" $key=holds "*) verdict=holds ;;
        *" $key=fails "*) verdict=FAILS all_hold=false ;;
        *) verdict='not tried' all_hold=false ;;
      esac
      printf '%-10s %-14s %s\n' "$verdict" "$key" "$words"
    done
  } >"$logs/table.txt"
  cat "$logs/table.txt"
  printf '\nWhat Azure said about each is in %s/KEY.log.\n' "$logs"
  [[ $all_hold == true ]]
}

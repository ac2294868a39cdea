# shellcheck shell=bash disable=SC2154 # The variables are shared with publish.sh.
# Part of publish.sh: compiles, validates and checksums the binary that Azure will run.

can_compile_here() {
  [[ $(uname -sm) == "Linux x86_64" ]] && has cargo
}

# Sets `binary`.
compile_here() {
  binary=$("$root/scripts/build.sh") ||
    fail "the binary could not be compiled; it needs Rust 1.95, a C compiler and readelf. Install those, or $az_only_advice"
  validate_binary "$binary"
}

# number_at FILE OFFSET SIZE prints a little-endian number. It uses od, since macOS has no readelf.
number_at() {
  local byte number=0 position=0
  for byte in $(od -A n -v -t u1 -j "$2" -N "$3" <"$1" 2>/dev/null); do
    number=$((number + (byte << (8 * position))))
    position=$((position + 1))
  done
  echo "$number"
}

# Prints why the file cannot run in an otherwise empty container, or nothing if it can. The offsets are those of the ELF
# format.
binary_problem() {
  local file=$1 size table count index header
  local elf_magic=$((0x464c457f)) class_64_bit=2 machine_x86_64=62 segment_interpreter=3 header_size=56
  size=$(wc -c <"$file")
  if (($(number_at "$file" 0 4) != elf_magic)); then
    echo "is not a Linux program" && return
  fi
  if (($(number_at "$file" 4 1) != class_64_bit || $(number_at "$file" 18 2) != machine_x86_64)); then
    echo "is for another processor than x86-64" && return
  fi
  # The file's OS ABI must be System V (0) or Linux (3), and it must have an entry point, which a library lacks.
  if [[ $(number_at "$file" 7 1) != [03] ]] || (($(number_at "$file" 24 8) == 0)); then
    echo "is not a Linux program" && return
  fi
  table=$(number_at "$file" 32 8)
  count=$(number_at "$file" 56 2)
  if ((count == 0 || table + count * header_size > size)); then
    echo "is cut short" && return
  fi
  for ((index = 0; index < count; index++)); do
    header=$((table + index * header_size))
    if (($(number_at "$file" "$header" 4) == segment_interpreter)); then
      echo "is not static: it needs the system's libraries" && return
    fi
    if (($(number_at "$file" $((header + 8)) 8) + $(number_at "$file" $((header + 32)) 8) > size)); then
      echo "is cut short" && return
    fi
  done
}

validate_binary() {
  local flaw next_step="or $az_only_advice"
  [[ -f $1 && -r $1 ]] || fail "--binary $1 is not a file that can be read; check the path" 2
  flaw=$(binary_problem "$1")
  [[ -n $flaw ]] || return 0
  if [[ $is_azure == true ]] || can_compile_here; then
    next_step="or leave out --binary to have one compiled"
  fi
  fail "$1 $flaw, and Azure needs a static x86-64 Linux binary. Give a release's statecheck-linux-x86_64, $next_step" 2
}

checksum_of() {
  local line
  # macOS has only shasum.
  if has sha256sum; then
    line=$(sha256sum <"$1")
  elif has shasum; then
    line=$(shasum --algorithm 256 <"$1")
  else
    line=$(openssl dgst -sha256 -r <"$1")
  fi
  echo "${line%% *}"
}

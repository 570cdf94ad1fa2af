# shellcheck shell=sh
# Shared by the curl examples. COPPICE_URL and COPPICE_TOKEN say where the daemon is.
set -eu

url=${COPPICE_URL:-http://127.0.0.1:8470}

# call METHOD PATH [CURL OPTION...]: shows the call, makes it, and stops the script if it fails.
call() {
    method=$1 path=$2
    shift 2
    printf '\n%s %s\n' "$method" "$path" >&2
    curl --silent --show-error --fail-with-body --request "$method" "$url$path" \
        ${COPPICE_TOKEN:+--header "Authorization: Bearer $COPPICE_TOKEN"} "$@"
}

#!/bin/sh
# sh expand.sh "Where did he study?"
question=${1:-Where did he study?}
history='[{"role": "user", "content": "Who runs Nvidia?"}, {"role": "assistant", "content": "Jensen Huang."}]'

rewritten=$(jq -n --arg question "$question" --argjson history "$history" '{$question, $history}' |
    curl --silent --show-error --fail --max-time 2 --header "Authorization: Bearer ${REWRIGHT_TOKEN:-}" \
        --data-binary @- "${REWRIGHT_URL:-http://127.0.0.1:8000}/v1/expand" |
    jq -r '.rewritten // empty')
printf '%s\n' "${rewritten:-$question}"

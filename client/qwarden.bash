# shellcheck shell=bash
# Completion for qwarden, which lists its own commands, flags and values. A line of / means files.
_qwarden() {
    local typed=${COMP_WORDS[COMP_CWORD]#=} listed='' word
    if [[ $typed == *,* ]]; then
        listed=${typed%,*},
    fi
    COMPREPLY=()
    while IFS= read -r word; do
        if [[ $word == / ]]; then
            compopt -o default 2>/dev/null
        elif [[ $listed$word == "$typed"* && ($word != -* || $typed == -*) ]]; then
            COMPREPLY+=("$listed$word")
        fi
    done < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)
}
complete -F _qwarden qwarden

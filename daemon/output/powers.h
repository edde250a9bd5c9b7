/* CAP_SETUID and CAP_SETGID, which only a reader is to inherit. None of this binds root. */
#pragma once

bool powers_can_become_others(void);
/* Whether the programs that this thread starts from now on get the two. Otherwise they get no
 * capability, and the two are not in effect. */
void powers_lend(bool lend);
/* Gives up every capability for good. Returns -1 with errno on failure. */
int powers_renounce(void);

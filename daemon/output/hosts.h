/* Lists of nodes, as schedulers and jobs write them: `n[1-3,07]`, `a01 a02`, `4*a01:4*a02`. */
#pragma once

enum { HOSTS_MAX = 200000 };

/* Visits each name, up to HOSTS_MAX of them. What is malformed is passed over. */
void hosts_each(const char *list, void (*visit)(void *arg, const char *name), void *arg);

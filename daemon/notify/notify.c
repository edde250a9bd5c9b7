/* No notice is delivered yet. */
#include "daemon/engine/outside.h"

void notice_post(const struct notice *notice)
{
    (void)notice;
}

#pragma once

#include "plugins/sdk/reasons.h"

/* LSF's and volclava's reasons for waiting, for reasons_setup. */
extern const struct reason lsf_reasons[];

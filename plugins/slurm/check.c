#include "plugins/slurm/check.h"

#include "common/text.h"
#include "plugins/slurm/accounting.h"
#include "plugins/slurm/call.h"
#include "plugins/slurm/site.h"
#include "plugins/slurm/tree.h"

#include <limits.h>

#define MAKE_OPERATOR "Make it an Operator: sacctmgr modify user %s set adminlevel=Operator."

static struct pool text;

static bool watches_only_itself(const struct controller *controller)
{
    const char *const *users = call_config()->users;
    return users[0] && !users[1] && text_equal(users[0], controller->caller);
}

static void check_rights(const struct controller *controller, bool is_operator)
{
    const char *caller = controller->caller, *remedy = pool_printf(&text, MAKE_OPERATOR, caller);
    if (controller->private_jobs && !is_operator && !watches_only_itself(controller))
        plugin_check(
            "visible", false,
            pool_printf(&text, "PrivateData=jobs hides other users' jobs from %s.", caller),
            remedy);
    else if (is_operator || watches_only_itself(controller) || controller->retention)
        plugin_check("visible", true, "Every job that is watched is visible.", nullptr);
    else
        plugin_check("visible", true,
                     "Jobs are listed, but slurmrestd does not say if PrivateData hides others.",
                     nullptr);

    const char *how = controller->atomic ? "atomically" : "behind a guard";
    if (!call_config()->privileged)
        plugin_check(
            "cancel", true,
            pool_printf(&text, "Only the jobs of %s are cancelled, pending ones %s.", caller, how),
            nullptr);
    else if (is_operator)
        plugin_check("cancel", true,
                     pool_printf(&text, "%s may cancel any job, pending ones %s.", caller, how),
                     nullptr);
    else
        plugin_check("cancel", false,
                     pool_printf(&text,
                                 "The cluster is marked as privileged, but nothing shows that "
                                 "%s may cancel other users' jobs.",
                                 caller),
                     remedy);
}

static void check_retention(int retention, int poll_seconds, bool accounting)
{
    if (!retention)
        return;
    bool enough = accounting || retention >= 2 * poll_seconds;
    plugin_check("retention", enough,
                 retention == INT_MAX
                     ? "The controller keeps ended jobs for ever."
                     : pool_printf(&text,
                                   "The controller keeps ended jobs for %d s, and is polled "
                                   "every %d s.",
                                   retention, poll_seconds),
                 enough ? nullptr
                        : "Poll more often, raise MinJobAge or set up accounting, or endings will "
                          "be missed.");
}

int check_cluster(int poll_seconds, struct error *err)
{
    const struct controller *controller = transport_open(err);
    struct pulse pulse;
    if (!controller || transport_pulse(&pulse, err) < 0) {
        plugin_check("reachable", false, err->text,
                     "Check that Slurm is up, and this cluster's settings in the configuration.");
        return 0;
    }
    plugin_check("reachable", true,
                 pool_printf(&text, "Slurm %s answers, and knows the daemon as %s.",
                             controller->release, controller->caller),
                 nullptr);

    json_t *rows;
    enum accounting accounting = accounting_ask(ASK_USER, controller->caller, &rows);
    const json_t *user = json_array_get(rows, 0);
    check_rights(controller, controller->superuser ||
                                 tree_has(user, "administrator_level", "Operator") ||
                                 tree_has(user, "administrator_level", "Administrator"));
    json_decref(rows);

    site_begin(true);
    const char *trouble = site_load(true, err) < 0 ? err->text : site_warning();
    plugin_check("nodes", !trouble, trouble ? trouble : "Nodes and partitions can be read.",
                 trouble ? pool_printf(&text, MAKE_OPERATOR, controller->caller) : nullptr);
    if (accounting == ACCOUNTING_DOWN)
        plugin_check("accounting", false, accounting_warning(), "Check slurmdbd and its database.");
    else
        plugin_check("accounting", true,
                     accounting == ACCOUNTING_UP
                         ? "Accounting answers."
                         : "There is no accounting, so a job that ends unseen becomes lost.",
                     nullptr);
    check_retention(controller->retention, poll_seconds, accounting != ACCOUNTING_NONE);
    pool_clear(&text);
    return 0;
}

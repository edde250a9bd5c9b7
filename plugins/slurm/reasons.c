#include "plugins/slurm/reasons.h"

#include "plugins/slurm/pool.h"

#define QUEUED(text) VERDICT_QUEUED, REASON_PLAIN, text
#define WAITING(text) VERDICT_WAITING, REASON_PLAIN, text
#define TRANSIENT(text) VERDICT_TRANSIENT, REASON_PLAIN, text
#define BLOCKED(kind, text) VERDICT_BLOCKED, REASON_##kind, text
#define DOOMED(kind, text) VERDICT_DOOMED, REASON_##kind, text
#define ENDING VERDICT_TRANSIENT, REASON_ENDING, "It was requeued after its last run went wrong."
#define UNKNOWN QUEUED("Nothing is known about this reason, so it counts as a normal wait.")

static const struct {
    const char *name;
    enum verdict verdict;
    enum reason_kind kind;
    const char *evidence;
} singles[] = {
    {"None", QUEUED("The scheduler has not looked at it yet.")},
    {"Priority", QUEUED("It waits behind jobs of higher priority.")},
    {"Resources", QUEUED("It waits for nodes that other jobs are using or have reserved.")},
    {"Licenses", QUEUED("It waits for licences that are in use.")},
    {"QOSUsageThreshold", QUEUED("It waits for its owner's fair share to recover.")},
    {"BurstBufferResources", QUEUED("It waits for space in the burst buffer.")},
    {"MaxPoweredUpNodes", QUEUED("It waits because no more nodes may be powered up now.")},
    {"NvidiaImexChannels", QUEUED("It waits for a free IMEX channel.")},

    {"JobHeldUser", WAITING("It is held, and its owner can release it.")},
    {"JobHeldAdmin", WAITING("It is held, and an administrator can release it.")},
    {"BeginTime", WAITING("Its begin time has not come yet.")},
    {"Dependency", WAITING("It waits for the jobs that it depends on.")},
    {"JobArrayTaskLimit", WAITING("Its array is running as many tasks as it may at once.")},
    {"Reservation", WAITING("It waits for its reservation to begin or to have room.")},

    {"ReqNodeNotAvail",
     TRANSIENT("Slurm calls nodes unavailable, but nothing shows that those it needs are out of "
               "service: they may be busy, or kept for another job or for maintenance.")},
    {"Cleaning", TRANSIENT("It was requeued, and its last run is still being cleaned up.")},
    {"Prolog", TRANSIENT("A prolog is running for it.")},
    {"SchedDefer", TRANSIENT("The scheduler has put off looking at it.")},
    {"Constraints", TRANSIENT("No node meets its preferred or extra constraints just now.")},
    {"FedJobLock", TRANSIENT("Another cluster of the federation may be starting it.")},
    {"BurstBufferStageIn", TRANSIENT("Its data is being copied to the burst buffer.")},
    {"MpiPortsBusy", TRANSIENT("It waits for MPI ports that are in use.")},

    {"PartitionDown", BLOCKED(PARTITION_STATE, "Its partition is down.")},
    {"PartitionInactive", BLOCKED(PARTITION_STATE, "Its partition is inactive.")},
    {"FrontEndDown", BLOCKED(WHOLE_JOB, "The cluster's front-end node is down.")},
    {"InvalidAccount", BLOCKED(WHOLE_JOB, "Its account no longer exists for its owner.")},
    {"InvalidQOS", BLOCKED(WHOLE_JOB, "Its QOS no longer exists, or its owner may not use it.")},
    {"JobHoldMaxRequeue",
     BLOCKED(WHOLE_JOB, "Slurm held it after too many failed launches; check the nodes, then try "
                        "scontrol release.")},
    {"BurstBufferOperation", BLOCKED(WHOLE_JOB, "Slurm held it when staging its data failed.")},
    {"ReservationDeleted",
     BLOCKED(WHOLE_JOB, "Slurm held it when its reservation was deleted; scontrol release lets it "
                        "run without one.")},
    {"ReservationInvalid", BLOCKED(WHOLE_JOB, "Slurm held it: it may not use its reservation.")},

    {"DependencyNeverSatisfied", DOOMED(WHOLE_JOB, "Its dependency can no longer be met.")},
    {"BadConstraints", DOOMED(WHOLE_JOB, "Slurm held it because no nodes match what it asks for.")},
    {"PartitionTimeLimit",
     DOOMED(PARTITION_TIME, "It asks for more time than its partition allows.")},
    {"PartitionNodeLimit",
     DOOMED(PARTITION_NODES, "Its number of nodes is outside what its partition allows.")},
    {"QOSNotAllowed", DOOMED(PARTITION_QOS, "Its partition does not admit its QOS.")},
    {"AccountNotAllowed",
     DOOMED(PARTITION_ACCOUNT, "Its partition does not admit its account or its owner's groups.")},
    {"PartitionConfig",
     DOOMED(PARTITION_OTHER, "Its partition, as it is configured, cannot take this job.")},
    {"MaxMemPerLimit",
     DOOMED(PARTITION_OTHER, "It asks for more memory per CPU or node than is allowed.")},

    {"NodeDown", ENDING},
    {"SystemFailure", ENDING},
    {"JobLaunchFailure", ENDING},
    {"NonZeroExitCode", ENDING},
    {"TimeLimit", ENDING},
    {"InactiveLimit", ENDING},
    {"RaisedSignal", ENDING},
    {"DeadLine", ENDING},
    {"OutOfMemory", ENDING},

    /* Slurm names these but no longer sets them. */
    {"AssociationJobLimit", UNKNOWN},
    {"AssociationResourceLimit", UNKNOWN},
    {"AssociationTimeLimit", UNKNOWN},
    {"QOSJobLimit", UNKNOWN},
    {"QOSResourceLimit", UNKNOWN},
    {"QOSTimeLimit", UNKNOWN},
    {"BlockMaxError", UNKNOWN},
    {"BlockFreeAction", UNKNOWN},
    {"PowerNotAvail", UNKNOWN},
    {"PowerReserved", UNKNOWN},
    {"AccountingPolicy", UNKNOWN},
};

/* The limits of QOS and associations. The rules below read each one's meaning from its name. */
static const char limit_names[] =
    "AssocGrpBB AssocGrpBBMinutes AssocGrpBBRunMinutes AssocGrpBilling AssocGrpBillingMinutes "
    "AssocGrpBillingRunMinutes AssocGrpCPUMinutesLimit AssocGrpCPURunMinutesLimit "
    "AssocGrpCpuLimit AssocGrpEnergy AssocGrpEnergyMinutes AssocGrpEnergyRunMinutes AssocGrpGRES "
    "AssocGrpGRESMinutes AssocGrpGRESRunMinutes AssocGrpJobsLimit AssocGrpLicense "
    "AssocGrpLicenseMinutes AssocGrpLicenseRunMinutes AssocGrpMemLimit AssocGrpMemMinutes "
    "AssocGrpMemRunMinutes AssocGrpNodeLimit AssocGrpNodeMinutes AssocGrpNodeRunMinutes "
    "AssocGrpSubmitJobsLimit AssocGrpUnknown AssocGrpUnknownMinutes AssocGrpUnknownRunMinutes "
    "AssocGrpWallLimit AssocMaxBBMinutesPerJob AssocMaxBBPerJob AssocMaxBBPerNode "
    "AssocMaxBillingMinutesPerJob AssocMaxBillingPerJob AssocMaxBillingPerNode "
    "AssocMaxCpuMinutesPerJobLimit AssocMaxCpuPerJobLimit AssocMaxCpuPerNode "
    "AssocMaxEnergyMinutesPerJob AssocMaxEnergyPerJob AssocMaxEnergyPerNode "
    "AssocMaxGRESMinutesPerJob AssocMaxGRESPerJob AssocMaxGRESPerNode AssocMaxJobsLimit "
    "AssocMaxLicenseMinutesPerJob AssocMaxLicensePerJob AssocMaxMemMinutesPerJob "
    "AssocMaxMemPerJob AssocMaxMemPerNode AssocMaxNodeMinutesPerJob AssocMaxNodePerJobLimit "
    "AssocMaxSubmitJobLimit AssocMaxUnknownMinutesPerJob AssocMaxUnknownPerJob "
    "AssocMaxUnknownPerNode AssocMaxWallDurationPerJobLimit MaxBBPerAccount "
    "MaxBBRunMinsPerAccount MaxBBRunMinsPerUser MaxBillingPerAccount MaxBillingRunMinsPerAccount "
    "MaxBillingRunMinsPerUser MaxCpuPerAccount MaxCpuRunMinsPerAccount MaxCpuRunMinsPerUser "
    "MaxEnergyPerAccount MaxEnergyRunMinsPerAccount MaxEnergyRunMinsPerUser MaxGRESPerAccount "
    "MaxGRESRunMinsPerAccount MaxGRESRunMinsPerUser MaxJobsPerAccount MaxLicensePerAccount "
    "MaxLicenseRunMinsPerAccount MaxLicenseRunMinsPerUser MaxMemoryPerAccount "
    "MaxMemoryRunMinsPerAccount MaxMemoryRunMinsPerUser MaxNodePerAccount "
    "MaxNodeRunMinsPerAccount MaxNodeRunMinsPerUser MaxSubmitJobsPerAccount MaxUnknownPerAccount "
    "MaxUnknownRunMinsPerAccount MaxUnknownRunMinsPerUser QOSGrpBB QOSGrpBBMinutes "
    "QOSGrpBBRunMinutes QOSGrpBilling QOSGrpBillingMinutes QOSGrpBillingRunMinutes "
    "QOSGrpCPUMinutesLimit QOSGrpCPURunMinutesLimit QOSGrpCpuLimit QOSGrpEnergy "
    "QOSGrpEnergyMinutes QOSGrpEnergyRunMinutes QOSGrpGRES QOSGrpGRESMinutes QOSGrpGRESRunMinutes "
    "QOSGrpJobsLimit QOSGrpLicense QOSGrpLicenseMinutes QOSGrpLicenseRunMinutes QOSGrpMemLimit "
    "QOSGrpMemoryMinutes QOSGrpMemoryRunMinutes QOSGrpNodeLimit QOSGrpNodeMinutes "
    "QOSGrpNodeRunMinutes QOSGrpSubmitJobsLimit QOSGrpUnknown QOSGrpUnknownMinutes "
    "QOSGrpUnknownRunMinutes QOSGrpWallLimit QOSMaxBBPerJob QOSMaxBBPerNode QOSMaxBBPerUser "
    "QOSMaxBillingMinutesPerJob QOSMaxBillingPerJob QOSMaxBillingPerNode QOSMaxBillingPerUser "
    "QOSMaxCpuMinutesPerJobLimit QOSMaxCpuPerJobLimit QOSMaxCpuPerNode QOSMaxCpuPerUserLimit "
    "QOSMaxEnergyMinutesPerJob QOSMaxEnergyPerJob QOSMaxEnergyPerNode QOSMaxEnergyPerUser "
    "QOSMaxGRESMinutesPerJob QOSMaxGRESPerJob QOSMaxGRESPerNode QOSMaxGRESPerUser "
    "QOSMaxJobsPerUserLimit QOSMaxLicenseMinutesPerJob QOSMaxLicensePerJob QOSMaxLicensePerUser "
    "QOSMaxMemoryMinutesPerJob QOSMaxMemoryPerJob QOSMaxMemoryPerNode QOSMaxMemoryPerUser "
    "QOSMaxNodeMinutesPerJob QOSMaxNodePerJobLimit QOSMaxNodePerUserLimit "
    "QOSMaxSubmitJobPerUserLimit QOSMaxUnknownMinutesPerJob QOSMaxUnknownPerJob "
    "QOSMaxUnknownPerNode QOSMaxUnknownPerUser QOSMaxWallDurationPerJobLimit QOSMinBB "
    "QOSMinBilling QOSMinCpuNotSatisfied QOSMinEnergy QOSMinGRES QOSMinLicense QOSMinMemory "
    "QOSMinNode QOSMinUnknown ";

#define ALONE VERDICT_DOOMED, "Its request alone is over a limit of its %s."
#define BUDGET VERDICT_BLOCKED, "The time that was granted to its %s is used up."
#define SHARED VERDICT_QUEUED, "It waits for other jobs under the same limit of its %s to end."

/* The first rule applies whose words are both in the name. */
static const struct {
    const char *word, *other;
    enum limit_scope scope;
    enum verdict verdict;
    const char *evidence;
} rules[] = {
    {"Submit", "", LIMIT_OTHER, SHARED},
    {"RunMin", "Grp", LIMIT_GROUP_RUN_MINUTES, SHARED},
    {"RunMin", "PerUser", LIMIT_USER_RUN_MINUTES, SHARED},
    {"RunMin", "PerAccount", LIMIT_ACCOUNT_RUN_MINUTES, SHARED},
    {"Grp", "Minutes", LIMIT_OTHER, BUDGET},
    {"Grp", "Wall", LIMIT_OTHER, BUDGET},
    {"Grp", "Jobs", LIMIT_GROUP_JOBS, SHARED},
    {"Grp", "", LIMIT_GROUP, SHARED},
    {"Jobs", "PerAccount", LIMIT_ACCOUNT_JOBS, SHARED},
    {"Jobs", "", LIMIT_USER_JOBS, SHARED},
    {"PerUser", "", LIMIT_PER_USER, SHARED},
    {"PerAccount", "", LIMIT_PER_ACCOUNT, SHARED},
    {"Wall", "", LIMIT_WALL, VERDICT_DOOMED, "It asks for more time than its %s allows a job."},
    {"MinutesPerJob", "", LIMIT_JOB_MINUTES, ALONE},
    {"PerJob", "", LIMIT_PER_JOB, ALONE},
    {"PerNode", "", LIMIT_PER_NODE, ALONE},
    {"QOSMin", "", LIMIT_MINIMUM, VERDICT_DOOMED, "It asks for less than its %s requires."},
};

static struct pool by_name, sentences;

static struct reason *slot(const char *name)
{
    return pool_record(&by_name, name, strlen(name), sizeof(struct reason));
}

static const char *tres_of(const char *name)
{
    static const char *const words[][2] = {
        {"Cpu", "cpu"},      {"CPU", "cpu"},         {"Mem", "mem"},
        {"GRES", "gres"},    {"License", "license"}, {"Billing", "billing"},
        {"MaxNode", "node"}, {"GrpNode", "node"},    {"MinNode", "node"}};
    for (size_t i = 0; i < COUNT(words); i++)
        if (strstr(name, words[i][0]))
            return words[i][1];
    return nullptr;
}

static struct reason read_limit(const char *name)
{
    size_t i = 0;
    while (i + 1 < COUNT(rules) && !(strstr(name, rules[i].word) && strstr(name, rules[i].other)))
        i++;
    bool of_association = strncmp(name, "Assoc", 5) == 0;
    const char *text = rules[i].evidence, *gap = strstr(text, "%s");
    return (struct reason){
        .name = name,
        .verdict = rules[i].verdict,
        .kind = REASON_LIMIT,
        .evidence = pool_printf(&sentences, "%.*s%s%s", (int)(gap - text), text,
                                of_association ? "account" : "QOS", gap + 2),
        .scope = rules[i].scope,
        .of_association = of_association,
        .tres = tres_of(name),
    };
}

void reasons_init(void (*visit)(const char *name))
{
    for (size_t i = 0; i < COUNT(singles); i++) {
        *slot(singles[i].name) = (struct reason){.name = singles[i].name,
                                                 .verdict = singles[i].verdict,
                                                 .kind = singles[i].kind,
                                                 .evidence = singles[i].evidence};
        visit(singles[i].name);
    }
    for (const char *at = limit_names; *at; at += strcspn(at, " ") + 1) {
        const char *name = pool_printf(&sentences, "%.*s", (int)strcspn(at, " "), at);
        *slot(name) = read_limit(name);
        visit(name);
    }
}

const struct reason *reason_find(const char *name)
{
    static const struct reason unknown = {"", UNKNOWN, LIMIT_OTHER, false, nullptr};
    static const struct reason *last = &unknown;
    if (!name || !*name)
        name = "None";
    if (strcmp(name, last->name) != 0)
        last = slot(name)->name ? slot(name) : &unknown;
    return last;
}

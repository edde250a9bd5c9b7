#include "tests/sim/trouble.h"

#include "tests/sim/disk.h"
#include "tests/sim/host.h"
#include "tests/sim/people.h"
#include "tests/sim/run.h"
#include "tests/sim/witness.h"

static struct submission *prey;
static bool ended;

/* Mostly around the length of a poll, and now and then longer than any rule's limit. */
static int64_t some_length(void)
{
    return chance_between(1, one_in(8) ? 40 * MINUTE : one_in(2) ? 3 * MINUTE : 10 * SECOND);
}

static struct timer start_timer = {.fire = host_start};

static void stop_daemon(bool crash)
{
    host_stop(crash);
    timer_after(&start_timer, some_length());
    ++*(crash ? &run.tally->crashes : &run.tally->restarts);
}

static void strike(void)
{
    int64_t until = machine_now() + some_length();
    witness.calm = 0;
    switch (host_cluster() ? chance_below(12) : chance_below(2)) {
    case 0:
        machine_set_wall_error(one_in(2) ? 0 : chance_between(-2 * HOUR, 2 * HOUR));
        run.tally->clock_steps++;
        break;
    case 1:
        run.accounting_down_until = until;
        break;
    case 2:
    case 3:
        run.scheduler_down_until = until;
        break;
    case 4:
    case 5:
        disk.failing_until = until;
        run.tally->disk_faults++;
        break;
    case 6:
        disk.slow_until = machine_now() + MINUTE;
        break;
    case 7:
        host_lose_plugin();
        break;
    case 8:
        host_reload();
        run.tally->reloads++;
        break;
    default:
        stop_daemon(!one_in(4));
    }
}

static void turn_weather(void), blow(void), visit(void), pounce(void);
static struct timer weather_timer = {.fire = turn_weather}, blow_timer = {.fire = blow},
                    visit_timer = {.fire = visit}, ambush_timer = {.fire = pounce};

static void turn_weather(void)
{
    run.stormy = !run.stormy;
    timer_after(&weather_timer, chance_between(5 * MINUTE, run.stormy ? HOUR : 90 * MINUTE));
    if (one_in(12)) {
        scheduler_lose_queue(chance_between(5 * MINUTE, 30 * MINUTE));
        run.tally->mass_outages++;
    }
}

static void blow(void)
{
    if (run.stormy)
        strike();
    timer_after(&blow_timer, chance_between(0, 5 * MINUTE));
}

static void visit(void)
{
    size_t count;
    struct part *const *queue = scheduler_queue(&count);
    struct part *part = count ? queue[chance_below(count)] : nullptr;
    /* Most watches are placed straight after the submission. */
    if (count && one_in(2))
        part = queue[count - 1];
    if (host_cluster())
        people_release(ended);
    if (host_cluster() && part && !ended)
        people_meddle(part->whole);
    timer_after(&visit_timer, chance_between(0, 30 * SECOND));
}

static void pounce(void)
{
    if (run.stormy && one_in(2))
        strike();
    else if (host_cluster())
        people_meddle(prey);
}

void trouble_ambush(struct part *part)
{
    prey = part->whole;
    if (!ended && one_in(3))
        timer_after(&ambush_timer, chance_between(0, one_in(10) ? 2 * MINUTE : 600));
}

void trouble_start(void)
{
    timer_after(&weather_timer, chance_between(0, HOUR));
    timer_after(&blow_timer, 0);
    timer_after(&visit_timer, 0);
}

void trouble_end(void)
{
    ended = true;
    run.stormy = weather_timer.set = ambush_timer.set = false;
}

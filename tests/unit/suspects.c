/* Ranking nodes, on seeded simulations of Summit. */
#include "daemon/output/suspects.h"

#include "common/buffer.h"
#include "daemon/output/chance.h"
#include "daemon/output/hosts.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

enum { NODES = 4000, RUNS = 200, PLANTED = 3, SEEDS = 40 };

struct world {
    unsigned short random[3];
    int planted[PLANTED];
    int planted_count;
    int piece;    /* nodes are handed out in stretches of this many */
    int smallest; /* runs have this many nodes, times 1 to 32 */
    double noise; /* the share of the largest runs that are slow on any nodes */
};

static int below(struct world *world, int limit)
{
    return (int)(erand48(world->random) * limit);
}

static void add_run(struct world *world, struct lineup *lineup)
{
    int factor = 1 << below(world, 6), size = world->smallest * factor;
    bool used[NODES] = {}, slow = erand48(world->random) < world->noise * factor / 32;
    struct buffer nodes = {};
    for (int count = 0, node = 0; count < size; node = (node + 1) % NODES) {
        node = count % world->piece ? node : below(world, NODES);
        if (!used[node])
            buffer_printf(&nodes, "n%d,", node);
        count += !used[node];
        used[node] = true;
    }
    for (int i = 0; i < world->planted_count; i++)
        slow |= used[world->planted[i]];
    lineup_add(lineup,
               &(struct trial){.cluster = "summit",
                               .nodes = buffer_text(&nodes),
                               .group = "batch",
                               .kind = "run",
                               .seconds = (slow ? 300 : 100) * (0.9 + erand48(world->random) / 5)});
    buffer_free(&nodes);
}

struct score {
    int all_first; /* seeds in which the planted nodes were the first named */
    int wrong;     /* seeds in which another node was named, and not as tied with others */
};

static struct score simulate(struct world model)
{
    struct score score = {};
    for (int seed = 1; seed <= SEEDS; seed++) {
        struct world world = model;
        world.random[1] = seed * 7919;
        world.random[2] = seed;
        for (int i = 0; i < PLANTED; i++)
            world.planted[i] = i * (NODES / PLANTED) + below(&world, NODES / PLANTED);
        struct lineup *lineup = lineup_new();
        for (int i = 0; i < RUNS; i++)
            add_run(&world, lineup);
        const struct ranking *ranking = lineup_rank(lineup);
        int first = 0;
        bool wrong = false;
        for (size_t i = 0; i < ranking->count; i++) {
            bool planted = false;
            for (int j = 0; j < world.planted_count; j++)
                planted |= strtol(ranking->suspects[i].node + 1, nullptr, 10) == world.planted[j];
            first += planted && i < PLANTED;
            wrong |= !planted && (!ranking->suspects[i].tied || !world.planted_count);
        }
        score.all_first += first == PLANTED;
        score.wrong += wrong;
        lineup_free(lineup);
    }
    print_message("%d planted, sizes from %d, pieces of %d, noise %.2f: all first in %d of %d "
                  "seeds, another named in %d\n",
                  model.planted_count, model.smallest, model.piece, model.noise, score.all_first,
                  SEEDS, score.wrong);
    return score;
}

static void planted_nodes_rank_first(void **)
{
    struct world world = {.planted_count = PLANTED, .piece = 1, .smallest = 32};
    struct score score = simulate(world);
    assert_true(score.all_first == SEEDS && !score.wrong);
    world.noise = 0.1;
    score = simulate(world);
    assert_true(score.all_first >= SEEDS * 3 / 4 && !score.wrong);
    /* Here many nodes run too seldom to be named, and no other is named in their place. */
    world.smallest = 8;
    assert_int_equal(simulate(world).wrong, 0);
}

static void with_none_planted_none_is_named(void **)
{
    static const struct world worlds[] = {
        {.piece = 1, .smallest = 32, .noise = 0.9},
        {.piece = 18, .smallest = 16, .noise = 0.3},
        {.piece = NODES, .smallest = 32, .noise = 0.9},
    };
    for (size_t i = 0; i < COUNT(worlds); i++)
        assert_int_equal(simulate(worlds[i]).wrong, 0);
}

static void add_many(struct lineup *lineup, int count, const char *nodes, bool slow)
{
    while (count--)
        lineup_add(lineup, &(struct trial){"c", nodes, "main", .slow = slow});
}

static void the_nodes_of_big_jobs_are_not_blamed_for_their_size(void **)
{
    struct lineup *lineup = lineup_new();
    add_many(lineup, 40, "big[1-64]", true);
    add_many(lineup, 400, "small[1-2]", false);
    const struct ranking *ranking = lineup_rank(lineup);
    assert_int_equal(ranking->count, 0);
    assert_int_equal(ranking->testable, 0);
    lineup_free(lineup);
}

static void nodes_that_always_ran_together_are_tied(void **)
{
    struct lineup *lineup = lineup_new();
    add_many(lineup, 10, "a[1-2]", true);
    add_many(lineup, 40, "a[3-4]", false);
    const struct ranking *ranking = lineup_rank(lineup);
    assert_int_equal(ranking->count, 2);
    assert_string_equal(ranking->suspects[1].node, "a2");
    assert_int_equal(ranking->suspects[1].tied, 1);
    assert_true(ranking->suspects[1].slow == 10 && fabs(ranking->suspects[1].expected - 2) < 1e-9);
    lineup_free(lineup);
}

static void the_chance_is_exact(void **)
{
    /* Fisher's tea: 3 or 4 cups right of 4 is 17 in 70; with a fair coin beside it, 18 in 140. */
    static const struct draw draws[] = {{8, 4, 4}, {2, 1, 1}};
    assert_true(fabs(exp(draws_log_chance(draws, 1, 3)) - 17.0 / 70) < 1e-12);
    assert_true(fabs(exp(draws_log_chance(draws, 2, 4)) - 18.0 / 140) < 1e-12);
    assert_true(draws_log_bound(draws, 2, 4) >= draws_log_chance(draws, 2, 4));
}

static void add_name(void *out, const char *name)
{
    buffer_printf(out, "%s ", name);
}

static void lists_of_nodes_are_expanded(void **)
{
    static const char *const cases[][2] = {
        {"n[1-3,07],m7", "n1 n2 n3 n07 m7 "},
        {"r[1-2]n[09-10]x", "r1n09x r1n10x r2n09x r2n10x "},
        {"1*batch:42*a01n01 a02", "batch a01n01 a02 "},
        {"['a1', 'a2']", "a1 a2 "},
        {"n[1-", ""},
        {"n[3-1],n[x],[]", ""},
        {"n[1-99999999999999][x]", ""},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct buffer out = {};
        hosts_each(cases[i][0], add_name, &out);
        assert_string_equal(buffer_text(&out), cases[i][1]);
        buffer_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(planted_nodes_rank_first),
        cmocka_unit_test(with_none_planted_none_is_named),
        cmocka_unit_test(the_nodes_of_big_jobs_are_not_blamed_for_their_size),
        cmocka_unit_test(nodes_that_always_ran_together_are_tied),
        cmocka_unit_test(the_chance_is_exact),
        cmocka_unit_test(lists_of_nodes_are_expanded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

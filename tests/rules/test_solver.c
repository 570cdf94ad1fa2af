/* The solver's shortcuts must agree with solving each smaller or larger problem from the start. */
#include "algorithms/rules/solver.h"
#include "base/random.h"
#include "support/suite.h"

enum { TERMS = 6, NEWCOMER = TERMS - 1, SAMPLES = 60, OLD = (1 << NEWCOMER) - 1, ALL = 63 };

typedef struct {
    double terms[TERMS][SAMPLES], targets[SAMPLES];
    double inverse[TERMS * TERMS], weights[TERMS], cross[TERMS], likeness[TERMS];
    Solver solver;
} Case;

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

/* With `spanned`, the newcomer is the difference of two other terms. */
static void draw(Case *problem, uint64_t seed, bool spanned) {
    Random random = random_start(seed, 0);
    for (int i = 0; i < SAMPLES; i++) {
        for (int t = 0; t < TERMS; t++) {
            problem->terms[t][i] = random_below(&random, 2);
        }
        if (spanned) {
            problem->terms[NEWCOMER][i] = problem->terms[1][i] - problem->terms[2][i];
        }
        problem->targets[i] = 5 * random_normal(&random);
    }
}

static double squared_error(const Case *problem) {
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++) {
        double error = problem->targets[i];
        for (int t = 0; t < TERMS; t++) {
            error -= problem->weights[t] * problem->terms[t][i];
        }
        sum += error * error;
    }
    return sum;
}

/* Fits the terms whose bits are set, and returns the squared error. */
static double solve(Case *problem, int chosen) {
    for (int a = 0; a < TERMS; a++) {
        problem->weights[a] = dot(problem->terms[a], problem->targets);
        for (int b = 0; b <= a; b++) {
            problem->inverse[a * TERMS + b] =
                (chosen >> a & chosen >> b & 1) * dot(problem->terms[a], problem->terms[b]);
        }
    }
    problem->solver = (Solver){.size = TERMS,
                               .inverse = problem->inverse,
                               .weights = problem->weights,
                               .cross = problem->cross,
                               .likeness = problem->likeness};
    solver_start(&problem->solver);
    return squared_error(problem);
}

static void introduce(Case *problem) {
    const double *newcomer = problem->terms[NEWCOMER];
    for (int t = 0; t < TERMS; t++) {
        problem->cross[t] = t == NEWCOMER ? 0 : dot(newcomer, problem->terms[t]);
    }
    problem->solver.self = dot(newcomer, newcomer);
    problem->solver.pull = dot(newcomer, problem->targets);
    solver_consider(&problem->solver);
}

START_TEST(leaves_residuals_that_no_term_can_reduce) {
    Case problem = {0};
    draw(&problem, _i, _i % 2);
    solve(&problem, ALL);
    for (int a = 0; a < TERMS; a++) {
        double left = dot(problem.terms[a], problem.targets);
        for (int b = 0; b < TERMS; b++) {
            left -= problem.weights[b] * dot(problem.terms[a], problem.terms[b]);
        }
        ck_assert_double_eq_tol(left, 0, 1e-9);
    }
}
END_TEST

START_TEST(foresees_each_move) {
    Case problem = {0};
    draw(&problem, _i, _i % 2);
    Case other = problem;
    double error = solve(&problem, OLD);
    introduce(&problem);
    const Solver *solver = &problem.solver;
    ck_assert_double_eq_tol(solver_addition_gain(solver),
                            _i % 2 ? 0 : error - solve(&other, ALL) - 1, 1e-8);
    ck_assert_double_eq_tol(solver_removal_cost(solver, 1), solve(&other, OLD - 2) - error - 1,
                            1e-8);
    double swapped = solve(&other, ALL - 2);
    ck_assert_double_eq_tol(solver_swap_gain(solver, 1), error - swapped, 1e-8);
    ck_assert_double_eq_tol(solver_later_cost(solver, 1, 2), solve(&other, ALL - 6) - swapped - 1,
                            1e-8);
}
END_TEST

START_TEST(stays_solved_as_terms_come_and_go) {
    Case problem = {0};
    draw(&problem, _i, false);
    Case other = problem;
    solve(&problem, OLD);
    introduce(&problem);
    solver_add(&problem.solver, NEWCOMER);
    solver_remove(&problem.solver, 3);
    solver_remove(&problem.solver, 0);
    ck_assert_double_eq_tol(squared_error(&problem), solve(&other, ALL - 9), 1e-8);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, leaves_residuals_that_no_term_can_reduce, 0, 6);
    tcase_add_loop_test(tests, foresees_each_move, 0, 6);
    tcase_add_loop_test(tests, stays_solved_as_terms_come_and_go, 0, 6);
    return "solver";
}

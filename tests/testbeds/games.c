/* Small discrete tasks, most of them from Sutton and Barto (2018). */
#include "testbeds/environment.h"

enum { ROW, COLUMN };
enum { LEFT, DOWN, RIGHT, UP };

/* Moves on a NULL-terminated map unless an edge or a '#' is in the way. Returns the square. */
static char walk(Scene *scene, const char *const *map, uint32_t direction) {
    int row = (int)scene->state[ROW] + (direction == DOWN) - (direction == UP);
    int column = (int)scene->state[COLUMN] + (direction == RIGHT) - (direction == LEFT);
    if (row >= 0 && column >= 0 && map[row] && map[row][column] && map[row][column] != '#') {
        scene->state[ROW] = row;
        scene->state[COLUMN] = column;
    }
    return map[(int)scene->state[ROW]][(int)scene->state[COLUMN]];
}

static void observe_place(const Scene *scene, Draft *x) {
    observe_numbers(x, scene->state, 2);
}

static void observe_square(const Scene *scene, Draft *x) {
    observe_level(x, 100 * scene->state[ROW] + scene->state[COLUMN]);
}

/* The only reward is at the goal, 14 moves away. */
static double maze_step(Scene *scene, uint32_t action) {
    static const char *const MAP[] = {".......#G", "..#....#.", "..#....#.", "..#......",
                                      ".....#...", ".........", NULL};
    scene->terminated = walk(scene, MAP, action) == 'G';
    return scene->terminated;
}

const Environment maze = {"maze", 4, 200, .observe = observe_place, .step = maze_step};

static double cliff_step(Scene *scene, uint32_t action) {
    static const char *const MAP[] = {".CCCCCCCCCCG", "............", "............",
                                      "............", NULL};
    char square = walk(scene, MAP, action);
    if (square == 'C') {
        scene->state[ROW] = scene->state[COLUMN] = 0;
        return -100;
    }
    scene->terminated = square == 'G';
    return -1;
}

const Environment cliff = {"cliff", 4, 200, .observe = observe_square, .step = cliff_step};

/* Two moves in three slip to one side. */
static double lake_step(Scene *scene, uint32_t action) {
    static const char *const MAP[] = {"....", ".H.H", "...H", "H..G", NULL};
    char square = walk(scene, MAP, (action + 3 + random_below(&scene->random, 3)) % 4);
    scene->terminated = square != '.';
    return square == 'G';
}

const Environment frozen_lake = {"frozen-lake", 4, 100, .observe = observe_square,
                                 .step = lake_step};

/* Taxi (Dietterich 2000). The passenger is at one of four stops, or aboard. */
enum { PASSENGER = 2, DESTINATION, ABOARD = 4, PICK_UP = 4, DROP_OFF };

static void taxi_reset(Scene *scene) {
    uint32_t start = random_below(&scene->random, 4);
    scene->state[ROW] = random_below(&scene->random, 5);
    scene->state[COLUMN] = random_below(&scene->random, 5);
    scene->state[PASSENGER] = start;
    scene->state[DESTINATION] = (start + 1 + random_below(&scene->random, 3)) % 4;
}

static void taxi_observe(const Scene *scene, Draft *x) {
    observe_square(scene, x);
    observe_level(x, scene->state[PASSENGER]);
    observe_level(x, scene->state[DESTINATION]);
}

static int taxi_stop(const Scene *scene) {
    static const char *const STOPS[] = {"0...1", ".....", ".....", ".....", "2..3."};
    char stop = STOPS[(int)scene->state[ROW]][(int)scene->state[COLUMN]];
    return stop == '.' ? -1 : stop - '0';
}

static bool taxi_allows(const Scene *scene, uint32_t action) {
    /* What lies to the left of each square, and to the right of the last. */
    static const char *const WALLS[] = {"|.|..|", "|.|..|", "|....|", "||.|.|", "||.|.|"};
    int row = (int)scene->state[ROW], column = (int)scene->state[COLUMN];
    if (action == LEFT || action == RIGHT) {
        return WALLS[row][column + (action == RIGHT)] != '|';
    }
    if (action == UP || action == DOWN) {
        return row != (action == UP ? 0 : 4);
    }
    return action == PICK_UP ? scene->state[PASSENGER] == taxi_stop(scene)
                             : scene->state[PASSENGER] == ABOARD && taxi_stop(scene) >= 0;
}

static void taxi_offer(const Scene *scene, Draft *available) {
    for (uint32_t action = 0; action <= DROP_OFF; action++) {
        if (taxi_allows(scene, action)) {
            draft_value(available, value_number(action));
        }
    }
}

static double taxi_step(Scene *scene, uint32_t action) {
    if (!taxi_allows(scene, action)) {
        return action < PICK_UP ? -1 : -10;
    }
    scene->state[ROW] += (action == DOWN) - (action == UP);
    scene->state[COLUMN] += (action == RIGHT) - (action == LEFT);
    if (action >= PICK_UP) {
        scene->state[PASSENGER] = action == PICK_UP ? ABOARD : taxi_stop(scene);
    }
    scene->terminated = scene->state[PASSENGER] == scene->state[DESTINATION];
    return scene->terminated ? 20 : -1;
}

const Environment taxi = {
    "taxi",           6, 200, .reset = taxi_reset, .observe = taxi_observe, .offer = taxi_offer,
    .step = taxi_step};

/* Blackjack from an endless deck. A hand is its sum, then whether an ace in it counts 11. */
enum { PLAYER = 0, DEALER = 2 };

static void deal(Scene *scene, double *hand) {
    double card = maths_clamp(1 + random_below(&scene->random, 13), 1, 10);
    bool high_ace = card == 1 && hand[0] <= 10;
    hand[0] += high_ace ? 11 : card;
    hand[1] += high_ace;
    if (hand[0] > 21 && hand[1] > 0) {
        hand[0] -= 10;
        hand[1] = 0;
    }
}

static void blackjack_reset(Scene *scene) {
    deal(scene, &scene->state[PLAYER]);
    deal(scene, &scene->state[PLAYER]);
    deal(scene, &scene->state[DEALER]);
}

static void blackjack_observe(const Scene *scene, Draft *x) {
    observe_numbers(x, scene->state, 3);
}

static double blackjack_step(Scene *scene, uint32_t hit) {
    double *player = &scene->state[PLAYER], *dealer = &scene->state[DEALER];
    if (hit) {
        deal(scene, player);
        scene->terminated = *player > 21;
        return scene->terminated ? -1 : 0;
    }
    while (*dealer < 17) {
        deal(scene, dealer);
    }
    scene->terminated = true;
    return *dealer > 21 ? 1 : (*player > *dealer) - (*player < *dealer);
}

const Environment blackjack = {"blackjack", 2, .reset = blackjack_reset,
                               .observe = blackjack_observe, .step = blackjack_step};

/* Access control: ten servers, and customers who pay 1, 2, 4 or 8 if admitted. It never
 * terminates, and is cut into stretches only to be scored. */
enum { BUSY, PRIORITY };

static double admission_step(Scene *scene, uint32_t admit) {
    double *state = scene->state;
    bool served = admit && state[BUSY] < 10;
    double reward = served ? 1 << (int)state[PRIORITY] : 0;
    state[BUSY] += served;
    for (int server = (int)state[BUSY]; server > 0; server--) {
        state[BUSY] -= random_unit(&scene->random) < 0.06;
    }
    state[PRIORITY] = random_below(&scene->random, 4);
    return reward;
}

const Environment admission = {"admission", 2, 1000, .observe = observe_place,
                               .step = admission_step};

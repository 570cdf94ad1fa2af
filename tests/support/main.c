#include <stdlib.h>

#include "support/suite.h"

int main(void) {
    TCase *tests = tcase_create("all");
    /* Only a hang should reach this, however slow the sanitisers make a test. */
    tcase_set_timeout(tests, 300);
    Suite *suite = suite_create(test_suite(tests));
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

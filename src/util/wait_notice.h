/* Explains a wait that turns out to be long. */
#pragma once

#include "util/macros.h"
#include "util/notice.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>

struct wait_notice {
    struct notice_listener listener;
    char text[400];
    bool is_timed;
    pthread_t timer;
    sem_t ended;
};

/* The listener gets the text if the wait has not ended after a few seconds. */
void wait_notice_begin(struct wait_notice *notice, struct notice_listener listener, const char *format, ...)
    PRINTF_LIKE(3);
void wait_notice_end(struct wait_notice *notice);

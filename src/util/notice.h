/* Remarks for the user that are no errors, such as what a long wait is for. The library never prints unasked,
 * so they go to a listener. */
#pragma once

struct notice_listener {
    void (*tell)(void *context, const char *text); /* may be NULL; it is called on any thread */
    void *context;
};

/* clang's messages, in the terms of CM. */
#pragma once

/* For a message that arose inside our headers, and is to stand at the user's line. */
const char *explain_library_error(const char *text);

/* For any message or note. Most stay as they are, but for the spelling of types. */
const char *explain(const char *text);

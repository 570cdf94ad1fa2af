/* Builds fields from a short notation, so that a test reads like the request it stands for:
 *
 *     object("temp=%g city=Oslo open=true zip='0150' gone=null", 21.5)    array("1 2 red")
 *
 * A word that spells a number, true, false or null is one, unless it is in single quotes.
 * A result stays valid until NOTATION_LIFE more have been made. */
#ifndef COPPICE_TESTS_NOTATION_H
#define COPPICE_TESTS_NOTATION_H

#include "data/schema.h"

enum { NOTATION_LIFE = 32 };

__attribute__((format(printf, 1, 2))) Fields object(const char *format, ...);
__attribute__((format(printf, 1, 2))) Fields array(const char *format, ...);
__attribute__((format(printf, 1, 2))) Fields scalar(const char *format, ...);

/* The same members of an object, last first. */
Fields reversed(const Fields *fields);

/* One packed declaration, without levels. */
Slice declared(const char *name, InputType type);

#endif

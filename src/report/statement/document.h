/* document.h: a statement as tables and sentences, rounded and ready for any format. */
#pragma once

#include "base/rounding.h"
#include "format/table.h"
#include "report/statement/presentation.h"
#include "report/statement/statement.h"

typedef struct {
    const char *id; /* for programs: by_type */
    const char *title;
    Table *table;
    char *note;      /* may be NULL */
    bool for_people; /* false if it would tell a reader nothing */
} Section;

typedef struct {
    const char *id, *label;
    char *value;
    char *remark; /* such as the change from the period before; may be NULL */
} LabelledValue;

typedef struct {
    const Statement *statement;
    Presentation presentation;
    Rounding *rounding; /* every amount goes through it, so that it reads the same everywhere */
    char *subject;
    char *cost_heading;
    GArray *particulars;      /* LabelledValue: who, when and how final */
    GArray *headline;         /* LabelledValue: the main figures */
    GPtrArray *cautions;      /* sentences that qualify the figures */
    guint main_caution_count; /* the rest need not be on the first page */
    const char *assurance;    /* one sentence on the comparison with the scheduler */
    Table *totals;            /* one row: the particulars and the main figures as plain values */
    GArray *sections;         /* Section */
    GPtrArray *method;        /* paragraphs */
    char *footer;
} Document;

#define STATEMENT_TITLE "GPU usage statement"
/* The step from a statement's total to that of the hours which are compared with sreport. */
#define NOT_COMPARED "not-compared"

/* Borrows `statement`, and what `presentation` points to. The caller owns the result. */
Document *document_new(const Statement *statement, Presentation presentation);
void document_free(Document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Document, document_free)

/* Writes the statement whole or not at all. The format is table, html, pdf, xlsx, csv or json. */
bool document_save(const Document *document, TableTarget target, GError **error) G_GNUC_WARN_UNUSED_RESULT;
/* What the format json writes. The caller owns it. */
json_t *document_to_json(const Document *document);

/* The rest is for the files of this folder. */

/* Takes `table`. The result lasts until the next is added. */
Section *document_add_section(Document *document, const char *id, const char *title, Table *table);
void document_add_usage(Document *document);
void document_add_bill(Document *document);
void document_add_grants(Document *document);
void document_add_capacity(Document *document);
void document_add_job_mix(Document *document);
void document_add_previous(Document *document);
void document_add_assurance(Document *document);
void document_add_nodes(Document *document);
void document_add_prose(Document *document);
void document_add_headline(Document *document);
/* Starts the HTML. What the first page has no room for is appended to `rest`. The caller owns the result. */
GString *document_first_page(const Document *document, GString *rest);
GString *document_to_html(const Document *document);

enum { OWN_COLUMN_LIMIT = 9 };

/* One way to divide the usage. Its own columns stand around those of the amounts. */
typedef struct {
    const char *id, *title;
    const GPtrArray *lines; /* of UsageLine, or of structs that start with one */
    Column columns[OWN_COLUMN_LIMIT];
    size_t leading; /* how many of `columns` come before the amounts */
    /* Sets a cell for each of `columns`. `line` may be cast to its real type; text may be kept in `scratch`. */
    void (*fill)(const Document *document, const UsageLine *line, Cell *cells, GStringChunk *scratch);
    Cell total[OWN_COLUMN_LIMIT];
    bool hides_share, hides_money, hides_fractions, hides_hours, hides_cards;
} Division;

Section *document_add_division(Document *document, const Division *division);

/* Column.formats for a column that programs always get, and people only if `relevant`. */
static inline unsigned shown_if(bool relevant)
{
    return relevant ? 0 : FORMATS_FOR_PROGRAMS;
}

/* Column.formats for exact values, which a printed page has no room for. */
enum { FORMATS_WITH_DETAIL = FORMATS_FOR_PROGRAMS | FORMAT_XLSX };
/* Column.formats for a column that another table of the same shape needs. */
enum { FORMATS_NONE = FORMAT_XLSX << 1 };

/* Hundredths of an hour for each of `count` amounts and then for their total, by the rounding rule. Free the result. */
int64_t *round_seconds(const Document *document, const int64_t *seconds, size_t count);
/* Tenths of a percent of their total, likewise. */
int64_t *round_shares(const Document *document, const int64_t *seconds, size_t count);

typedef struct {
    char text[72];
} SpanText;

/* Whole days by their first and last, as in "2026-01-01 to 2026-03-31"; other spans with the time of day. */
SpanText describe_span(const Calendar *calendar, Window window);
/* The same for the statement's readers. Only the facility's get seconds; others read "2026-04-03 (in part)". */
SpanText shown_span(const Statement *statement, Window window);
/* A closed period's name, such as 2026-Q1, or else its span. */
SpanText shown_period(const Statement *statement, const Closing *closing);
/* What a rate is for, in the words of the statement's readers. The caller frees it. */
char *shown_item(const Statement *statement, const Rate *rate);
const char *name_for_untyped(const Statement *statement);
/* Whether it has whole-card hours. Outside the facility, these stand in for the hours of shards and MPS. */
bool statement_shows_cards(const Statement *statement);
/* Seconds as "1.25 to 3.50" hours, rounded outwards. A bound that equals the best figure reads as that does. */
SpanText describe_range(const Document *document, BoundedSeconds held);
/* NULL if the award has none, or if it is a user name that the pseudonyms hide. */
const char *shown_pi(const Statement *statement, const Award *award);
/* As the configuration spells it; NULL for the facility. */
const char *shown_funder(const Statement *statement);

/* Hundredths of weighted hours or of money. */
typedef struct {
    int64_t list, adjustments, due;
} Bill;

/* `unit` is UNIT_WEIGHTED_HOURS or UNIT_MONEY. */
Bill bill_of(const Statement *statement, GrantUnit unit);
/* Whether there is any such amount to show. */
bool statement_has_bill(const Statement *statement, GrantUnit unit);
/* What the unit is called, such as "Weighted hours" or "EUR". */
const char *describe_unit(const Statement *statement, GrantUnit unit);

/* Hundredths of a grant's unit. */
typedef struct {
    int64_t granted, opening, closing;
} Balance;

Balance balance_of(const AwardLine *line);
/* At the pace of the statement's own period. 0 if nothing is left, nothing was used, or the award has ended. */
int64_t grant_runs_out(const Statement *statement, const AwardLine *line);
/* NaN for a grant of nothing. */
double grant_percent_used(const AwardLine *line);

# Turns SQL and CSS files into C strings. With -v header=1 it writes their declarations instead.
# In sql/jobs.sql, the statement after "-- name: by_key" becomes sql_jobs_by_key. A file in any other folder becomes one
# string: sql/schema/facts.sql is sql_schema_facts, and src/format/page.css is format_page.

function finish() {
    if (is_open && !header)
        print "\"\";"
    is_open = 0
}

function begin(symbol) {
    finish()
    print header ? "extern const char " symbol "[];" : "const char " symbol "[] ="
    is_open = 1
}

FNR == 1 {
    finish()
    stem = FILENAME
    sub(/^src\//, "", stem)
    sub(/\.[a-z]+$/, "", stem)
    gsub(/\//, "_", stem)
    has_names = FILENAME ~ /^sql\/[^\/]+$/
    if (!has_names)
        begin(stem)
}

has_names && /^-- name: / { begin(stem "_" $3) }
has_names && /^(--|$)/ { next }

is_open && !header {
    gsub(/["\\?]/, "\\\\&")
    print "\"" $0 "\\n\""
}

END { finish() }

-- OR FAIL spares SQLite a journal for each statement: any failure undoes the whole transaction anyway.
INSERT OR FAIL INTO job VALUES

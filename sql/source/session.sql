-- The server must wait for a reader that is busy with the ledger, and its global limits must not cut a result short.
SET SESSION net_write_timeout = 86400, wait_timeout = 86400, sql_select_limit = 18446744073709551615, sql_big_selects = 1

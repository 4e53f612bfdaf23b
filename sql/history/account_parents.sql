SELECT account, parent, since FROM account_parent WHERE cluster = :cluster ORDER BY account, since;

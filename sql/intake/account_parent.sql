SELECT parent FROM account_parent WHERE cluster = :cluster AND account = :account ORDER BY since DESC LIMIT 1;

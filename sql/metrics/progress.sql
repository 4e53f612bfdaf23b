SELECT horizon, rolled_up_to FROM clusters WHERE cluster = :name;

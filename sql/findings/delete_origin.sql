-- Records that a check no longer reports a finding.
DELETE FROM finding_origin WHERE cluster = :cluster AND scope = :scope AND day = :day AND finding = :number;

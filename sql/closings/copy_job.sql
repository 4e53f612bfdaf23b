INSERT INTO closed_job SELECT *, :span_to, :account, :user, :qos, :closing FROM job WHERE id = :job;

INSERT INTO closed_holding SELECT *, :closing FROM holding WHERE job = :job;

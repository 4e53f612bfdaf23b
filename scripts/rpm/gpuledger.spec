# `make rpm` fills in the @NAMES@. Keep the files and the user the same as in scripts/deb.
%global units %{_usr}/lib/systemd/system

Name:           gpuledger
Version:        @VERSION@
Release:        1%{?dist}
Summary:        GPU accounting for Slurm, per node and GPU type
# rpmbuild insists on this tag.
License:        Unspecified
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconf-pkg-config
BuildRequires:  glib2-devel >= 2.56
BuildRequires:  mariadb-connector-c-devel
BuildRequires:  sqlite-devel >= 3.26
BuildRequires:  zlib-devel
# Depending on the release, these are in PowerTools or CRB.
BuildRequires:  jansson-devel
BuildRequires:  libarchive-devel >= 3.3.3
BuildRequires:  libsmartcols-devel
BuildRequires:  libyaml-devel
# This is in EPEL. The build also uses libxlsxwriter-devel if that is installed.
BuildRequires:  libcsv-devel

Requires:       tzdata
Requires(pre):  shadow-utils
# From version 4.19, rpm wants a provider for the owner of each file.
Provides:       user(gpuledger)
Provides:       group(gpuledger)

%description
gpuledger reads slurmdbd's database, works out GPU-seconds per job, node and
GPU type, keeps them in a SQLite ledger, and explains where sreport differs.

%prep
%setup -q

%build
%set_build_flags
%make_build

%install
%make_install PREFIX=%{_prefix} UNITDIR=%{units}
gzip -9n %{buildroot}%{_mandir}/man?/*
install -d %{buildroot}%{_sysconfdir}/gpuledger %{buildroot}%{_localstatedir}/lib/gpuledger

%check
build/gpuledger --version

%pre
getent passwd gpuledger >/dev/null ||
    useradd --system --user-group --home-dir /var/lib/gpuledger --shell /usr/sbin/nologin gpuledger

%post
[ ! -d /run/systemd/system ] || systemctl daemon-reload || :

%preun
# The ledger and its user stay: it may hold the only copy of what slurmdbd has purged.
if [ "$1" = 0 ] && [ -d /run/systemd/system ]; then
    systemctl --quiet disable --now gpuledger.timer || :
fi

%files
%{_bindir}/gpuledger
%{_datadir}/bash-completion/
%{_datadir}/gpuledger/
%doc %{_datadir}/doc/gpuledger/
%{_mandir}/man1/gpuledger.1*
%{_mandir}/man5/gpuledger.yaml.5*
%{units}/gpuledger.service
%{units}/gpuledger.timer
%dir %{_sysconfdir}/gpuledger
%dir %attr(750, gpuledger, gpuledger) %{_localstatedir}/lib/gpuledger

%changelog
* @DATE@ @MAINTAINER@ - @VERSION@-1
- CHANGELOG.md, in the package's documentation, lists the changes.

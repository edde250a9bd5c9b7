# rpmbuild -ta qwarden-VERSION.tar.gz; add --without slurm where there is no libslurm 22.05.
%bcond_without slurm

Name:           qwarden
Version:        0.1.0
Release:        1%{?dist}
Summary:        Batch queue monitor that cancels hopeless jobs
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  (gcc >= 16 or clang >= 19)
BuildRequires:  make
BuildRequires:  pkgconfig(cmocka)
BuildRequires:  pkgconfig(jansson) >= 2.11
BuildRequires:  pkgconfig(libcurl) >= 7.61
BuildRequires:  pkgconfig(libevent) >= 2.1.8
BuildRequires:  pkgconfig(libpcre2-8)
BuildRequires:  pkgconfig(munge)
BuildRequires:  pkgconfig(sqlite3) >= 3.26
BuildRequires:  pkgconfig(yaml-0.1)
BuildRequires:  systemd-rpm-macros
BuildRequires:  uthash-devel
%if %{with slurm}
BuildRequires:  slurm-devel >= 22.05
%endif
Requires:       %{name}-client = %{version}-%{release}
Requires(pre):  shadow-utils
Provides:       user(qwarden)
Provides:       group(qwarden)
%{?systemd_requires}

%description
qwardend watches the queues of Slurm, LSF and LoadLeveler, remembers why every
job waited, and cancels only the jobs that a policy names and the evidence
condemns. As installed, it only observes.

%package client
Summary:        Batch queue monitor (command)

%description client
The qwarden command asks qwardend where jobs stand and why, and waits for them.
It is all that a login node needs when the daemon runs on another host.

%prep
%autosetup

%build
%configure %{?with_slurm:--with-slurm}%{!?with_slurm:--without-slurm} \
    --docdir=%{_docdir}/%{name} \
    --with-systemdsystemunitdir=%{_unitdir} \
    --with-systemduserunitdir=%{_userunitdir} \
    --with-sysusersdir=%{_sysusersdir}
%make_build

%install
%make_install

%check
%make_build check

# The configuration's group must exist before the files do, and RHEL 8 has no macro for that.
%pre
getent group qwarden >/dev/null || groupadd -r qwarden
getent passwd qwarden >/dev/null ||
    useradd -r -g qwarden -d /var/lib/qwarden -s /sbin/nologin -c "qwarden batch queue monitor" qwarden

%post
%systemd_post qwarden.service

%preun
%systemd_preun qwarden.service

%postun
%systemd_postun_with_restart qwarden.service

%files
%doc %{_docdir}/%{name}
%dir %{_sysconfdir}/qwarden
%config(noreplace) %attr(0640, root, qwarden) %{_sysconfdir}/qwarden/qwarden.yaml
%{_bindir}/qwardend
%{_datadir}/qwarden
%{_libexecdir}/qwarden
%{_mandir}/man5/qwarden.yaml.5*
%{_mandir}/man8/qwardend.8*
%{_sysusersdir}/qwarden.conf
%{_unitdir}/qwarden.service
%{_userunitdir}/qwarden.service

%files client
%license COPYING
%{_bindir}/qwarden
%{_datadir}/bash-completion
%{_mandir}/man1/qwarden.1*

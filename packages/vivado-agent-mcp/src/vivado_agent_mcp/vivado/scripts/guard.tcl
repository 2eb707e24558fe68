# open_project upgrades a project of an older release in place, and there is no way back.
# This stops it wherever the command comes from, unless ::agent::may_upgrade is set.

namespace eval ::agent {
    variable may_upgrade 0
}

proc ::agent::release {words} {
    if {[regexp {(20\d\d)\.(\d)} $words -> year update]} {
        return [expr {$year * 10 + $update}]
    }
    return 0
}

proc ::agent::guard_open {command operation} {
    variable may_upgrade
    if {$may_upgrade || [lsearch -glob $command -read*] >= 0} {
        return
    }
    foreach word [lrange $command 1 end] {
        foreach path [list $word $word.xpr] {
            if {![string match -nocase *.xpr $path] || ![file isfile $path]} {
                continue
            }
            set file [open $path rb]
            set saved "an unknown release"
            regexp {Product Version: Vivado v([\w.]+)} [read $file 2000] -> saved
            close $file
            if {[release $saved] < [release [version -short]]} {
                error "ERROR: \[Agent 1-1\] [file tail $path] was saved by $saved, and Vivado\
                    [version -short] would upgrade it in place."
            }
        }
    }
}

trace add execution open_project enter ::agent::guard_open

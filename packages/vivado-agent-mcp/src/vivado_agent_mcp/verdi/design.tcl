# Tracing a signal through the design that Verdi has loaded.

namespace eval ::design {}

# The Tcl version, then whichever of the commands we rely on this Verdi lacks.
proc ::design::abilities {} {
    set found [list [info patchlevel]]
    foreach command {npi_fsdb_open npi_fsdb_create_vct npi_handle_by_name srcTraceDriver} {
        if {[info commands ::$command] eq ""} {
            lappend found $command
        }
    }
    return $found
}

proc ::design::load_helpers {} {
    if {[info commands ::npi_L1::npi_trace_load] ne ""} {
        return
    }
    if {[info commands ::viaSetupL1Apps] ne ""} {
        uplevel #0 viaSetupL1Apps
    } else {
        uplevel #0 [list source [file join $::env(VERDI_HOME) share NPI L1 TCL npi_L1.tcl]]
    }
}

# Lines of role (driver or load), name, file and line, between tabs. "unknown" for no such signal.
proc ::design::trace {name} {
    set signal [npi_handle_by_name -name $name -scope ""]
    if {$signal eq ""} {
        return unknown
    }
    npi_release_handle -object $signal
    set rows ""
    set drivers [srcTraceDriver $name]
    if {$drivers ne "0"} {
        foreach {scope file line} $drivers {
            append rows "driver\t$scope\t$file\t$line\n"
        }
    }
    load_helpers
    set loads {}
    ::npi_L1::npi_trace_load $name loads
    foreach load $loads {
        append rows [join [list load \
            [npi_get_str -property npiFullName -object $load] \
            [npi_get_str -property npiFile -object $load] \
            [npi_get -property npiLineNo -object $load]] \t] \n
        npi_release_handle -object $load
    }
    return $rows
}

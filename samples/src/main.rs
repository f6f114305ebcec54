//! Runs the sample systems, for those who `ontact serve` a sample project themselves.

use std::process::ExitCode;

use clap::Parser;
use ontact_samples::{Ports, Systems};

/// Runs the sample WMS, ERP, CRM and facilities backend on 127.0.0.1, and prints the variables that
/// `ontact serve` needs. Port 0 takes a free one.
#[derive(Parser)]
#[command(version)]
struct Arguments {
    /// The WMS's port
    #[arg(long, value_name = "PORT", default_value_t = 7881)]
    wms: u16,
    /// The ERP's port
    #[arg(long, value_name = "PORT", default_value_t = 7882)]
    erp: u16,
    /// The CRM's port
    #[arg(long, value_name = "PORT", default_value_t = 7883)]
    crm: u16,
    /// The facilities backend's port
    #[arg(long, value_name = "PORT", default_value_t = 7884)]
    facilities: u16,
    /// Adds this many shipments, each with its open order: SHP-000001 and PO-000001, and so on
    #[arg(long, value_name = "N", default_value_t = 0)]
    shipments: u32,
}

async fn serve(Arguments { wms, erp, crm, facilities, shipments }: Arguments) -> std::io::Result<()> {
    let systems = Systems::start(Ports { wms, erp, crm, facilities }).await?;
    for number in 1..=shipments {
        systems.add_shipment(&format!("SHP-{number:06}"), &format!("PO-{number:06}"), number % 10);
    }
    for (name, value) in systems.variables() {
        println!("export {name}={value}");
    }
    eprintln!("The sample systems are running. Ctrl-C stops them.");
    tokio::signal::ctrl_c().await
}

#[tokio::main]
async fn main() -> ExitCode {
    match serve(Arguments::parse()).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
